//! The commands, for a program whose data are in memory, as Python's are.
//!
//! They take the flags as [`Keywords`], with the command's own defaults and checks, and give what the
//! command would print or write.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use clap::{Arg, ArgAction, CommandFactory, FromArgMatches};
use microbayes_host::diagnosis::Findings;
use microbayes_host::input::Input;
use microbayes_host::mixture::{self, Search};
use microbayes_host::{Fit, Message, Observer, Options, Report, SnapshotFile, regression};
use microbayes_io::draws::Draws;

use crate::flags::READING;
use crate::output::Outputs;
use crate::streaming::Figure;
use crate::{Cli, Command, Streaming, commands};

/// Flags by their long names, with `_` for `-`, and their values. A switch that is on has none.
pub type Keywords = [(String, Vec<String>)];

/// What stands for a file whose contents are in memory.
const IN_MEMORY: &str = "-";

/// A flag that means something for data in memory.
pub struct Keyword {
    /// As in [`Keywords`].
    pub name: String,
    /// Whether it takes no value.
    pub is_switch: bool,
    /// What `--help` says of it.
    pub help: String,
}

fn flags_of(command: &str) -> Result<clap::Command> {
    let found = Cli::command().find_subcommand(command).cloned();
    // A list comes as its items, so that a column's name may hold a comma.
    Ok(found.context("there is no such command")?.mut_args(|arg| arg.value_delimiter(None)))
}

/// The keywords of a command: its flags, but for those on how text is read and where output goes.
///
/// # Errors
/// If there is no such command.
pub fn keywords(command: &str) -> Result<Vec<Keyword>> {
    let is_kept = |arg: &&Arg| match arg.get_id().as_str() {
        "missing" | "time_origin" | "skip_broken" => true,
        "save" | "plot" | "predictions" | "smooth" | "states" | "report" | "json" | "constants"
        | "strict" => false,
        _ => !arg.is_positional() && !arg.is_hide_set() && arg.get_help_heading() != Some(READING),
    };
    let keyword = |arg: &Arg| {
        let is_switch = !arg.get_action().takes_values();
        let mut help = vec![arg.get_help().map(ToString::to_string).unwrap_or_default()];
        let choices = arg.get_possible_values();
        let choices: Vec<_> = choices.iter().map(clap::builder::PossibleValue::get_name).collect();
        help.extend(
            (!is_switch && !choices.is_empty()).then(|| format!("[{}]", choices.join(", "))),
        );
        let default = arg.get_default_values().iter();
        help.extend(default.map(|value| format!("[default: {}]", value.display())));
        Keyword { name: arg.get_id().to_string(), is_switch, help: help.join(" ") }
    };
    Ok(flags_of(command)?.get_arguments().filter(is_kept).map(keyword).collect())
}

fn parse(command: &str, keywords: &Keywords) -> Result<Command> {
    let flags = flags_of(command)?;
    let mut words = vec!["microbayes".to_owned(), command.to_owned()];
    words.extend(flags.get_positionals().map(|_| IN_MEMORY.to_owned()));
    for (name, values) in keywords {
        let flag = format!("--{}", name.replace('_', "-"));
        let arg = flags.get_arguments().find(|arg| arg.get_id() == name);
        match arg.map(Arg::get_action) {
            Some(ArgAction::Append) => words.extend(values.iter().map(|it| format!("{flag}={it}"))),
            Some(ArgAction::Set) => words.push(format!("{flag}={}", values.join(","))),
            _ => words.push(flag),
        }
    }
    let matches = clap::Command::new("microbayes").subcommand(flags).try_get_matches_from(words);
    matches.and_then(|matches| Command::from_arg_matches(&matches)).map_err(|error| {
        // The cause is the first paragraph. The rest is about a command line.
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        anyhow!("{}", cause.lines().map(str::trim).collect::<Vec<_>>().join(" "))
    })
}

/// A streaming command, and what it is to keep beside its result.
pub struct Stream<'a> {
    /// The name of the command.
    pub command: &'a str,
    /// Its flags. The values of `resume`, `prior` and `smooth` are not read.
    pub keywords: &'a Keywords,
    /// The snapshot of `resume` or `prior`.
    pub start: Option<SnapshotFile>,
    /// As [`Options::shows_gaps`].
    pub shows_gaps: bool,
    /// Whether to draw the figure of `--plot`.
    pub draws: bool,
}

impl Stream<'_> {
    /// The fit, its report, and its figure as SVG.
    ///
    /// # Errors
    /// As the command, and those of the `observer`.
    pub fn run(
        self,
        input: &dyn Input,
        observer: &mut dyn Observer,
        messages: &mut Vec<Message>,
    ) -> Result<(Fit, Report, Option<String>)> {
        let Command::Streaming(mut command) = parse(self.command, self.keywords)? else {
            bail!("{} does not stream", self.command)
        };
        let stream = match &mut command {
            Streaming::Regress(args) => &mut args.stream,
            Streaming::Estimate(args) => &mut args.stream,
            Streaming::Track(args) => &mut args.stream,
            Streaming::Changepoints(args) => &mut args.stream,
        };
        stream.held = self.start;
        let (stream, model) = command.parts()?;
        let options = Options { shows_gaps: self.shows_gaps, ..stream.options()? };
        let mut figure = self.draws.then(Figure::new);
        let mut observers: Vec<&mut dyn Observer> = vec![observer];
        observers.extend(figure.as_mut().map(|figure| figure as &mut dyn Observer));
        let (fit, report) = stream.fit(&*model, options, input, &mut observers, messages)?;
        let svg = figure.map(|figure| figure.svg(&fit, &report)).transpose()?;
        Ok((fit, report, svg))
    }
}

/// What the keywords of `mixture` ask for.
///
/// # Errors
/// For one that the command would refuse.
pub fn mixture_options(keywords: &Keywords) -> Result<mixture::Options> {
    let Command::Mixture(args) = parse("mixture", keywords)? else { unreachable!() };
    Ok(args.options())
}

/// The figure of `mixture --plot`, as SVG.
///
/// # Errors
/// For a reading that the model's float cannot hold.
pub fn mixture_figure(search: &Search, states: &[mixture::State]) -> Result<String> {
    commands::mixture::figure::svg(search, states)
}

/// What the keywords of `predict` say of a regression's features.
///
/// # Errors
/// For one that the command would refuse.
pub fn features(keywords: &Keywords) -> Result<regression::Options> {
    let Command::Predict(args) = parse("predict", keywords)? else { unreachable!() };
    Ok(args.features())
}

/// What `diagnose` finds in `draws`, which have at least one parameter. With the keyword `plot` or
/// `report` it also gives the contents of that file.
///
/// # Errors
/// As the command.
pub fn diagnose(keywords: &Keywords, mut draws: Draws) -> Result<(Findings, Option<String>)> {
    let Command::Diagnose(args) = parse("diagnose", keywords)? else { unreachable!() };
    let findings = args.check(&mut draws)?;
    let figure = keywords.iter().find_map(|(name, _)| match name.as_str() {
        "plot" => Some(commands::diagnose::worst_figure(&findings, &draws)),
        "report" => Some(commands::diagnose::page::html(&findings, &draws.parameters)),
        _ => None,
    });
    Ok((findings, figure.transpose()?))
}

/// What `export` prints.
///
/// # Errors
/// As the command.
pub fn export(
    keywords: &Keywords,
    file: &SnapshotFile,
    messages: &mut Vec<Message>,
) -> Result<String> {
    let Command::Export(args) = parse("export", keywords)? else { unreachable!() };
    args.source(file, messages)
}

/// Writes a snapshot, a plot or a page as the command does: whole or not at all.
///
/// # Errors
/// If it cannot be written, or would replace a file of another kind.
pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    Outputs::beside(&[] as &[&Path]).create(path)?.replace_with(contents)
}
