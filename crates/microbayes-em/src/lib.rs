//! EM and the evidence lower bound.
