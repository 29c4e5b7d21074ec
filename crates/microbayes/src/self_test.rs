//! Whether this chip's arithmetic gives the host's bits.
