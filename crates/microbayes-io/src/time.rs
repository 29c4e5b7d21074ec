//! Dates and clock times, as seconds from an origin.

use chrono::format::{Item, Parsed, StrftimeItems, parse};
use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use crate::{excerpt, parse_number};

/// The dates that need no `--time-format`. The empty one is for a clock time alone.
const DATES: [&str; 9] = [
    "%Y-%m-%d", "%Y/%m/%d", "", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m.%d.%Y", "%d-%m-%Y",
    "%m-%d-%Y",
];

/// What may follow a date. Without one, `12:30` could be minutes and seconds, and is not taken.
const CLOCKS: [&str; 7] =
    [" %H:%M:%S%.f", " %I:%M:%S%.f %p", "T%H:%M:%S%.f", "T%H:%M", " %H:%M", " %I:%M %p", ""];
const CLOCKS_WITHOUT_DATE: usize = 2;

const ZONES: [&str; 3] = ["", " %#z", " UTC"];

/// What a time states besides the time of day. Times of two forms cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Form {
    has_date: bool,
    has_zone: bool,
}

/// A point in time: in UTC if it has a zone, and on some fixed day if it has no date.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    at: NaiveDateTime,
    form: Form,
}

impl Moment {
    /// Reads what `Display` writes, or any other ISO time.
    pub(crate) fn from_iso(text: &str) -> Option<Self> {
        [DATES[0], ""].into_iter().find_map(|date| Clock::usual(date).moment(text))
    }

    fn parse(text: &str, format: &[Item<'static>], is_utc: bool) -> Option<Self> {
        let mut parsed = Parsed::new();
        parse(&mut parsed, text, format.iter()).ok()?;
        let has_date = parsed.day().or(parsed.ordinal()).or(parsed.month()).is_some();
        let date = if has_date { parsed.to_naive_date().ok()? } else { NaiveDate::default() };
        // `%Y` would take the 26 of 03/04/26 for a year of the first century.
        if date.year() < 1000 {
            return None;
        }
        if parsed.hour_mod_12().is_none() {
            parsed.set_hour(0).ok()?;
        }
        if parsed.minute().is_none() {
            parsed.set_minute(0).ok()?;
        }
        let offset = TimeDelta::seconds(parsed.offset().unwrap_or(0).into());
        let at = date.and_time(parsed.to_naive_time().ok()?).checked_sub_signed(offset)?;
        Some(Self { at, form: Form { has_date, has_zone: is_utc || parsed.offset().is_some() } })
    }
}

impl std::fmt::Display for Moment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.form.has_date {
            write!(f, "{}T", self.at.date())?;
        }
        write!(f, "{}{}", self.at.time(), if self.form.has_zone { "Z" } else { "" })
    }
}

/// Reads the times of one column.
#[derive(Clone, Debug)]
pub(crate) struct Clock {
    /// Each format as text and compiled, with the latest that fitted first.
    formats: Vec<(String, Vec<Item<'static>>)>,
    /// The latest time without a date, and the midnights that have passed.
    latest: Option<NaiveTime>,
    days: i64,
}

impl Clock {
    fn new(formats: impl Iterator<Item = String>) -> Self {
        let compile = |text: String| {
            let items = StrftimeItems::new(&text.replace(',', ".")).parse_to_owned().ok()?;
            Some((text, items))
        };
        Self { formats: formats.filter_map(compile).collect(), latest: None, days: 0 }
    }

    fn usual(date: &str) -> Self {
        let clocks = if date.is_empty() { &CLOCKS[..CLOCKS_WITHOUT_DATE] } else { &CLOCKS };
        let zones = |clock: &str| if clock.is_empty() { &ZONES[..1] } else { &ZONES };
        Self::new(
            clocks.iter().flat_map(|clock| {
                zones(clock).iter().map(move |zone| format!("{date}{clock}{zone}"))
            }),
        )
    }

    /// The clock that reads the most of a column's first `cells`, if it reads half of them.
    pub(crate) fn find(cells: &[&str], format: Option<&str>) -> Result<Option<Self>, String> {
        // Digits alone are a time only under a format that says so, as `%Y%m%d` does.
        let takes_digits = format.is_some_and(|format| format.to_lowercase().contains("%y"));
        let is_candidate = |cell: &&str| takes_digits || parse_number(cell.as_bytes()).is_none();
        let candidates: Vec<&str> = cells.iter().copied().filter(is_candidate).collect();
        if 2 * candidates.len() <= cells.len() {
            return Ok(None);
        }
        let clocks = match format {
            Some(format) => vec![Self::new([format.to_owned()].into_iter())],
            None => DATES.map(Self::usual).into(),
        };
        let count = |mut clock: Self| {
            (candidates.iter().filter(|cell| clock.moment(cell).is_some()).count(), clock)
        };
        let mut counted: Vec<(usize, Self)> = clocks.into_iter().map(count).collect();
        counted.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
        match &counted[..] {
            [(most, _), ..] if 2 * most <= cells.len() => Ok(None),
            [(most, one), (next, other), ..] if most == next => Err(format!(
                "in {}, the day and the month could be swapped. Give --time-format '{}' if the \
                 day comes first, or --time-format '{}'",
                excerpt(candidates[0].as_bytes()),
                one.formats[0].0,
                other.formats[0].0
            )),
            _ => Ok(Some(counted.swap_remove(0).1)),
        }
    }

    fn moment(&mut self, text: &str) -> Option<Moment> {
        // Seconds may have a decimal comma. The formats' own commas are points too.
        let text = &text.replace(',', ".");
        let (place, moment) = self.formats.iter().enumerate().find_map(|(place, format)| {
            Some((place, Moment::parse(text, &format.1, format.0.ends_with("UTC"))?))
        })?;
        self.formats.swap(0, place);
        Some(moment)
    }

    /// The seconds from `origin`, which the first time sets if nothing else has.
    pub(crate) fn seconds(
        &mut self,
        cell: &[u8],
        origin: &mut Option<Moment>,
    ) -> Result<f64, String> {
        let moment = str::from_utf8(cell).ok().and_then(|text| self.moment(text));
        let moment = moment.ok_or("is not a time like the others in its column")?;
        let origin = origin.get_or_insert(moment);
        if moment.form != origin.form {
            return Err(format!(
                "cannot be counted from {origin}, since only one of them has a date or a zone"
            ));
        }
        let mut elapsed = moment.at - origin.at;
        if !moment.form.has_date {
            // The first time is within a day after the origin. From then on, each step is the
            // shorter of the two ways round the clock.
            let (time, start) = (moment.at.time(), origin.at.time());
            self.days += match self.latest.replace(time) {
                None => (time < start).into(),
                Some(latest) => (latest - time).num_hours() / 12,
            };
            elapsed = time - start + TimeDelta::days(self.days);
        }
        Ok(elapsed.num_seconds() as f64 + f64::from(elapsed.subsec_nanos()) / 1e9)
    }
}
