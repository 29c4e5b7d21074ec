//! Models whose posterior has a closed form.
