//! Calling es7's typed functions and setters by the names that the REST spec uses.

use std::str::FromStr;

use es7::{Request, api};
use serde_json::Value;

/// An endpoint of the spec with its generated function.
pub struct Endpoint {
    pub name: &'static str,
    spec_file: &'static str,
    /// Takes every argument that a typed setter accepts, and leaves the rest. Fails with the name of a missing one.
    pub call: fn(&mut Given) -> Result<Request, &'static str>,
}

impl Endpoint {
    pub fn spec(&self) -> Value {
        serde_json::from_str::<Value>(self.spec_file).expect("the build script has read it")[self.name].take()
    }
}

#[allow(unused_mut, unused_variables)]
pub static ENDPOINTS: &[Endpoint] = include!(concat!(env!("OUT_DIR"), "/endpoints.rs"));

/// The arguments of a call, as text.
#[derive(Clone, Debug, Default)]
pub struct Given {
    pub arguments: Vec<(String, String)>,
    pub body: Option<Value>,
}

impl Given {
    fn take_if<T>(&mut self, name: &str, read: impl Fn(&str) -> Option<T>) -> Option<T> {
        let position = self.arguments.iter().position(|(given, _)| given == name)?;
        read(&self.arguments[position].1).inspect(|_| drop(self.arguments.remove(position)))
    }

    fn take<T: FromStr>(&mut self, name: &str) -> Option<T> {
        self.take_if(name, |text| text.parse().ok())
    }

    fn option<T: Copy>(&mut self, name: &str, options: &[(&str, T)]) -> Option<T> {
        self.take_if(name, |text| find(options, text))
    }

    fn options<T: Copy>(&mut self, name: &str, options: &[(&str, T)]) -> Option<Vec<T>> {
        self.take_if(name, |text| text.split(',').map(|word| find(options, word)).collect())
    }

    fn json(&mut self) -> Option<Value> {
        self.body.take_if(|body| !body.is_string())
    }

    fn lines(&mut self) -> Option<Vec<Value>> {
        let is_objects = |body: &mut Value| body.as_array().is_some_and(|lines| lines.iter().all(Value::is_object));
        self.body.take_if(is_objects)?.as_array().cloned()
    }
}

fn find<T: Copy>(options: &[(&str, T)], text: &str) -> Option<T> {
    options.iter().find(|(word, _)| *word == text).map(|(_, option)| *option)
}
