//! The labels of categories, and their order.

use std::cmp::Ordering;

use anyhow::{Result, bail, ensure};
use microbayes::Real;
use microbayes_io::excerpt;
use serde::{Deserialize, Serialize};

use super::{MAX_CATEGORIES, Model, Parameters};

/// A model's categories by name. Other models have none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Labels {
    pub(super) names: Vec<String>,
    /// The prior's shape for a label that turns up later. `None` if the names are all there are.
    new_shape: Option<f64>,
}

impl Labels {
    /// Labels that are all known, in this order.
    pub(super) fn fixed(names: Vec<String>) -> Result<Self> {
        let count = names.len();
        ensure!(
            (2..=MAX_CATEGORIES).contains(&count),
            "give from 2 to {MAX_CATEGORIES} categories"
        );
        let is_repeated = |&(index, name): &(usize, &String)| names[..index].contains(name);
        if let Some((_, name)) = names.iter().enumerate().find(is_repeated) {
            bail!("the category {} is given twice", excerpt(name.as_bytes()));
        }
        Ok(Self { names, new_shape: None })
    }

    /// No labels yet, and room for any that turn up.
    pub(super) fn open() -> Self {
        Self { names: Vec::new(), new_shape: Some(0.0) }
    }

    /// Gives these categories to a new model, whose own all have one shape.
    pub(super) fn start<F: Parameters>(&mut self, model: &mut Model<F>) -> Result<()> {
        let new_shape = model.config().prior.first_shape().map(Real::to_f64);
        Self { names: Vec::new(), new_shape }.arrange(self.names.clone(), model)?;
        self.new_shape = self.new_shape.and(new_shape);
        Ok(())
    }

    #[inline]
    pub(super) fn position(&self, label: &str) -> Option<usize> {
        self.names.iter().position(|name| name == label)
    }

    /// A label's category. One that is new is added to `model`, if that is allowed.
    pub(super) fn category<F: Parameters>(
        &mut self,
        label: &str,
        model: &mut Model<F>,
    ) -> Result<usize> {
        if let Some(category) = self.position(label) {
            return Ok(category);
        }
        let shown = excerpt(label.as_bytes());
        ensure!(self.new_shape.is_some(), "{shown} is not one of the categories: {}", self.list());
        ensure!(
            self.names.len() < MAX_CATEGORIES,
            "{shown} is one more than the {MAX_CATEGORIES} categories that a model can have"
        );
        self.arrange(self.with(label), model)?;
        self.category(label, model)
    }

    fn list(&self) -> String {
        self.names.iter().map(|name| excerpt(name.as_bytes())).collect::<Vec<_>>().join(", ")
    }

    /// The names with `label` among them, in a set order: numbers by value, then text. Codes from 0
    /// thus end up where a device has them.
    pub(super) fn with(&self, label: &str) -> Vec<String> {
        let value = |name: &str| name.parse().unwrap_or(f64::INFINITY);
        let order = |name: &String| -> Ordering {
            value(name).total_cmp(&value(label)).then_with(|| name.as_str().cmp(label))
        };
        let mut names = self.names.clone();
        if let Err(place) = names.binary_search_by(order) {
            names.insert(place, label.to_owned());
        }
        names
    }

    /// Gives `model` exactly these categories, among which are all of its own.
    pub(super) fn arrange<F: Parameters>(
        &mut self,
        names: Vec<String>,
        model: &mut Model<F>,
    ) -> Result<()> {
        if names == self.names {
            return Ok(());
        }
        // A model has two categories even while the log has shown fewer.
        let mut unnamed = self.names.len()..model.config().prior.size();
        let source = |name: &String| self.position(name).or_else(|| unnamed.next());
        let mut sources: Vec<_> = names.iter().map(source).collect();
        sources.extend(unnamed.map(Some));
        F::rearrange(model, &sources, Real::of(self.new_shape.unwrap_or_default()))?;
        self.names = names;
        Ok(())
    }
}
