//! The distributions that the estimators return.
