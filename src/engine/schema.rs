//! Structured output. Engines exit 0 after an answer in prose, so the check is ours.

use serde_json::{Value, json};

use super::{Error, ErrorKind};
use crate::base::text;

/// It has to fit in one argument of claude's.
const MAX_BYTES: usize = 100_000;
const LOCATION: &str = "urn:git-shadow:schema";

/// A JSON Schema for an answer.
#[derive(Clone, Debug)]
pub struct Schema(Value);

impl Schema {
    /// Checks that this is a schema of at most 100 kB, with no reference to a file or URL.
    pub fn new(schema: Value) -> Result<Self, Error> {
        let schema = Self(schema);
        let fault = if schema.text().len() > MAX_BYTES {
            Some("it is above 100 kB".into())
        } else {
            schema.compile().err()
        };
        fault.map_or(Ok(schema), |fault| {
            let message = format!("the schema cannot be used: {}", text::bounded(&fault, 400));
            Err(Error::new(
                ErrorKind::BadRequest,
                message,
                "give one self-contained JSON Schema",
            ))
        })
    }

    /// The schema of an object in the strict form that codex demands: every property required, and no other allowed.
    pub(crate) fn strict_object(properties: Value) -> Value {
        let names: Vec<_> = properties.as_object().into_iter().flat_map(|all| all.keys()).collect();
        json!({ "type": "object", "required": names, "additionalProperties": false, "properties": properties })
    }

    /// The whole text as JSON, or else its one fenced block, or else the last object that starts a line.
    pub(crate) fn json_in(text: &str) -> Option<Value> {
        let fenced = || {
            let (_, fenced) = text.split_once("```")?;
            let (_language, rest) = fenced.split_once('\n')?;
            serde_json::from_str(rest.rsplit_once("```")?.0).ok()
        };
        let last = || {
            let object = &text[text.rfind("\n{")?..];
            serde_json::from_str(object.trim_end().trim_end_matches('`')).ok()
        };
        serde_json::from_str(text).ok().or_else(fenced).or_else(last)
    }

    pub(super) fn text(&self) -> String {
        self.0.to_string()
    }

    fn compile(&self) -> Result<(boon::Schemas, boon::SchemaIndex), String> {
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        // A loader that knows no scheme: `$ref` must not read files.
        compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
        compiler
            .add_resource(LOCATION, self.0.clone())
            .map_err(|error| format!("{error:#}"))?;
        let index = compiler
            .compile(LOCATION, &mut schemas)
            .map_err(|error| format!("{error:#}"))?;
        Ok((schemas, index))
    }

    /// The engine's own structured answer, else the JSON in its text, if that fits.
    pub(super) fn read(&self, structured: Option<Value>, text: &str) -> Result<Value, String> {
        let value = structured
            .or_else(|| Self::json_in(text))
            .ok_or("the answer is not JSON")?;
        let (schemas, index) = self.compile()?;
        let verdict = schemas.validate(&value, index).map_err(|error| {
            let causes: Vec<_> = error.causes.iter().take(5).map(ToString::to_string).collect();
            causes.join("; ")
        });
        verdict.map(|()| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_found_bare_or_fenced_and_must_fit() {
        let schema = Schema::new(json!({"properties": {"n": {"type": "integer"}}, "required": ["n"]})).unwrap();
        for text in [
            " {\"n\": 3}\n",
            "Done.\n{\"n\": 3}\n",
            "Here:\n```json\n{\"n\": 3}\n```\nBye",
        ] {
            assert_eq!(schema.read(None, text), Ok(json!({"n": 3})));
        }
        assert_eq!(schema.read(None, "Hello."), Err("the answer is not JSON".into()));
        assert!(schema.read(Some(json!({"n": "x"})), "").unwrap_err().contains("/n"));
    }

    #[test]
    fn a_schema_may_refer_to_itself_but_not_to_a_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{}").unwrap();
        assert!(Schema::new(json!({"$ref": format!("file://{}", file.path().display())})).is_err());
        assert!(Schema::new(json!({"type": 3})).is_err());
        let schema = Schema::new(json!({"$ref": "#/$defs/n", "$defs": {"n": {"type": "integer"}}})).unwrap();
        assert!(schema.read(None, "3").is_ok() && schema.read(None, "true").is_err());
    }
}
