//! The subcommands. Each module has its `Args`, with its help and an example.

pub(crate) mod changepoints;
pub(crate) mod completions;
pub(crate) mod diagnose;
pub(crate) mod estimate;
pub(crate) mod export;
pub(crate) mod inspect;
pub(crate) mod merge;
pub(crate) mod mixture;
pub(crate) mod predict;
pub(crate) mod regress;
pub(crate) mod track;
