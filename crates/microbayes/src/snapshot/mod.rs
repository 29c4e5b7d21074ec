//! State that survives a reboot.
