//! Dates as documents and filters write them.

use jiff::civil::Date;

/// The day as it is written, in the forms that can't be misread. A time after it is dropped.
pub fn day(text: &str) -> Option<Date> {
    let numeric =
        text.split(['T', 't', ' ']).next().filter(|date| date.bytes().take_while(u8::is_ascii_digit).count() == 4);
    let parsed = match numeric {
        Some(date) => Date::strptime("%Y-%m-%d", date.replace(['/', '.'], "-")).ok(),
        None => {
            let forms = ["%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y"];
            forms.iter().find_map(|form| Date::strptime(form, text.replace(',', "")).ok())
        }
    };
    parsed.filter(|day| day.year() >= 1000)
}

/// The first and last day of a year, a month or a day.
pub fn period(text: &str) -> Option<(Date, Date)> {
    let read = |rest: &str| format!("{text}{rest}").parse::<Date>().ok().filter(|day| day.year() > 0);
    match text.len() {
        4 => read("-01-01").map(|first| (first, first.last_of_year())),
        7 => read("-01").map(|first| (first, first.last_of_month())),
        _ => day(text).map(|day| (day, day)),
    }
}
