//! Samplers for models with no closed form.
