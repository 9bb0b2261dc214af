//! Masking the secrets that people keep in settings.

use super::answer::Datum;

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

pub fn mask(datum: &mut Datum) {
    match datum {
        Datum::Object(members) => {
            for (key, value) in members {
                let key = key.to_ascii_lowercase().replace('-', "_");
                let is_secret = SECRET_ENDINGS.iter().any(|ending| key.ends_with(ending));
                match value {
                    Datum::Text(text) if is_secret && !matches!(text.as_str(), "" | "true" | "false") => {
                        *value = MASK.into()
                    }
                    _ => mask(value),
                }
            }
        }
        Datum::List(items) => items.iter_mut().for_each(mask),
        Datum::Text(text) => {
            if let Some(masked) = without_url_credentials(text) {
                *text = masked.into();
            }
        }
        _ => {}
    }
}

fn without_url_credentials(text: &str) -> Option<String> {
    let (scheme, rest) = text.split_once("://")?;
    let at = rest[..rest.find(['/', ' ']).unwrap_or(rest.len())].rfind('@')?;
    Some(format!("{scheme}://{MASK}{}", &rest[at..]))
}
