//! Masking the secrets that people keep in settings.

use super::answer::Datum;
use crate::client::{Endpoint, Secrets};

const MASK: &str = "(masked)";

/// The endings of the setting names whose values are secret.
const SECRET_ENDINGS: [&str; 15] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credentials",
    "authorization",
    "apikey",
    "api_key",
    "secret_key",
    "access_key",
    "private_key",
    "service_key",
    "account_key",
    "secure_url",
];

/// Leaves every other reply alone, since a document's `password` is the user's own data.
pub fn mask_reply_of(endpoint: &Endpoint, reply: &mut Datum) {
    if endpoint.secrets == Secrets::InSettings {
        mask(reply);
    }
}

pub fn mask(datum: &mut Datum) {
    mask_at(&mut String::new(), datum);
}

/// A setting is judged by its whole path, which is the same whether the reply is flat, nested or filtered.
fn mask_at(path: &mut String, datum: &mut Datum) {
    match datum {
        Datum::Object(members) => {
            for (key, value) in members {
                let parent = path.len();
                path.extend([".", key]);
                mask_at(path, value);
                path.truncate(parent);
            }
        }
        Datum::List(items) => items.iter_mut().for_each(|item| mask_at(path, item)),
        Datum::Text(text) | Datum::Number(text)
            if is_secret(path) && !matches!(text.as_str(), "" | "true" | "false") =>
        {
            *datum = MASK.into()
        }
        Datum::Text(text) if text.contains(['@', '=']) => {
            *text = text.split_inclusive([' ', '\n', '&', '?', ';']).map(masked_word).collect::<String>().into()
        }
        _ => {}
    }
}

fn is_secret(name: &str) -> bool {
    let name = name[name.floor_char_boundary(name.len().saturating_sub(32))..].to_ascii_lowercase();
    let name = name.replace(['-', '.'], "_");
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Masks `name=value`, as in a JVM option or a query string, and the user and password of each URL.
fn masked_word(word: &str) -> String {
    if let Some((name, value)) = word.split_once('=').filter(|(name, _)| is_secret(name)) {
        let separator = &value[value.trim_end_matches([' ', '\n', '&', '?', ';']).len()..];
        return format!("{name}={MASK}{separator}");
    }
    let pieces = word.split("://").enumerate().map(|(position, piece)| {
        match piece[..piece.find('/').unwrap_or(piece.len())].rfind('@').filter(|_| position > 0) {
            Some(at) => format!("{MASK}{}", &piece[at..]),
            None => piece.to_owned(),
        }
    });
    pieces.collect::<Vec<_>>().join("://")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Datum, mask};

    #[test]
    fn masks_secrets_in_every_form_and_nothing_else() {
        let settings = |secret: &str, login: &str| {
            Datum::from(&json!({
                "s3.secret.key": secret,
                "s3": {"secret": {"key": secret}, "Pass-Token": [secret], "bucket": "a=b@c"},
                "hosts": format!("http://{login}@a:1,https://{login}@b/c@d?token={secret}&x=1"),
                "input_arguments": [format!("-Djavax.net.ssl.keyStorePassword={secret}"), "-Dfile.encoding=UTF-8"],
                "hide_password": "true",
                "properties": {"password": {"type": "keyword"}},
            }))
        };
        let mut given = settings("hunter2", "kim:hunter2");
        mask(&mut given);
        assert_eq!(given, settings("(masked)", "(masked)"));
    }
}
