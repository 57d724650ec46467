//! JSON and YAML as one kind of tree, in which every value has its source span.

use hookhost_base::Span;
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use saphyr::{LoadableYamlNode, MarkedYaml, Scalar, YamlData};
use serde_json::Value;

/// The nesting limit for YAML, which matches the limit for JSON.
const DEEPEST: usize = 128;

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub data: Data,
}

#[derive(Clone, Debug)]
pub enum Data {
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<Field>),
}

#[derive(Clone, Debug)]
pub struct Field {
    pub key: String,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    /// `text` is valid JSON.
    pub fn from_json(text: &str) -> Option<Self> {
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
        parsed.ok()?.value.map(json_node)
    }

    /// Reads `text[range]`. An error is an offset and a cause.
    ///
    /// If that fails, the client tries again with each top-level `key: value` in quotes. So it takes
    /// `argument-hint: [a] [b]`, and a description that holds `: `.
    pub fn from_yaml(text: &str, range: Span) -> Result<Option<Self>, (usize, String)> {
        let yaml = &text[range.clone()];
        Self::from_strict_yaml(yaml, &range).or_else(|_| {
            Self::from_strict_yaml(
                &yaml.split_inclusive('\n').map(with_plain_value).collect::<String>(),
                &range,
            )
        })
    }

    fn from_strict_yaml(yaml: &str, range: &Span) -> Result<Option<Self>, (usize, String)> {
        // The parser's offsets count characters, not bytes.
        let offsets: Vec<usize> =
            yaml.char_indices().map(|(offset, _)| range.start + offset).collect();
        let offset = |index: usize| offsets.get(index).copied().unwrap_or(range.end);
        if let Some(index) = too_deep_at(yaml) {
            let cause = format!("it is nested deeper than the limit of {DEEPEST}");
            return Err((offset(index), cause));
        }
        match MarkedYaml::load_from_str(yaml) {
            Ok(documents) => Ok(documents.first().map(|document| yaml_node(document, &offset))),
            Err(error) => Err((offset(error.marker().index()), error.info().to_owned())),
        }
    }

    /// A tree for `value` in which every node has the same span.
    pub fn at(span: &Span, value: &Value) -> Self {
        let node = match value {
            Value::Object(fields) => {
                Self::map(fields.iter().map(|(key, value)| (key.clone(), Self::at(span, value))))
            }
            Value::Array(items) => {
                Self::list(items.iter().map(|item| Self::at(span, item)).collect())
            }
            scalar => Self { span: 0..0, data: Data::Scalar(scalar.clone()) },
        };
        Self { span: span.clone(), ..node }
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self {
            span: items.first().map(|item| item.span.clone()).unwrap_or_default(),
            data: Data::List(items),
        }
    }

    pub fn map(fields: impl IntoIterator<Item = (String, Self)>) -> Self {
        let field =
            |(key, value): (String, Self)| Field { key, key_span: value.span.clone(), value };
        Self { span: 0..0, data: Data::Map(fields.into_iter().map(field).collect()) }
    }

    pub fn fields(&self) -> Option<&[Field]> {
        if let Data::Map(fields) = &self.data { Some(fields) } else { None }
    }

    pub fn items(&self) -> Option<&[Node]> {
        if let Data::List(items) = &self.data { Some(items) } else { None }
    }

    /// The items of a list, or else the node itself.
    pub fn one_or_many(&self) -> &[Node] {
        self.items().unwrap_or(std::slice::from_ref(self))
    }

    /// If a key appears twice, the client takes the last value.
    pub fn field(&self, key: &str) -> Option<&Field> {
        self.fields()?.iter().rfind(|field| field.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.field(key).map(|field| &field.value)
    }

    pub fn text(&self) -> Option<&str> {
        if let Data::Scalar(value) = &self.data { value.as_str() } else { None }
    }

    pub fn to_json(&self) -> Value {
        match &self.data {
            Data::Scalar(value) => value.clone(),
            Data::List(items) => items.iter().map(Self::to_json).collect(),
            Data::Map(fields) => {
                fields.iter().map(|field| (&field.key, field.value.to_json())).collect()
            }
        }
    }
}

/// A top-level line that is not valid by itself, with `_` for each sign in its value. No offset moves.
fn with_plain_value(line: &str) -> String {
    let is_key = |key: &str| {
        key != "hooks" && key.chars().all(|c| c.is_ascii_alphabetic() || "_-".contains(c))
    };
    match line.split_once(": ") {
        Some((key, value))
            if is_key(key) && Node::from_strict_yaml(line, &(0..line.len())).is_err() =>
        {
            format!("{key}: {}", value.replace(|c: char| c.is_ascii_punctuation(), "_"))
        }
        _ => line.into(),
    }
}

/// Checks the depth on the parser's events, since loading the document would recurse.
fn too_deep_at(yaml: &str) -> Option<usize> {
    use saphyr_parser::{Event, Parser};
    let mut depth = 0;
    Parser::new_from_str(yaml).map_while(Result::ok).find_map(|(event, span)| {
        match event {
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth -= 1,
            _ => {}
        }
        (depth > DEEPEST).then(|| span.start.index())
    })
}

fn json_node(value: ast::Value) -> Node {
    let span = value.start()..value.end();
    let field = |property: ast::ObjectProp| Field {
        key_span: property.name.start()..property.name.end(),
        key: property.name.into_string(),
        value: json_node(property.value),
    };
    let data = match value {
        ast::Value::Object(object) => Data::Map(object.properties.into_iter().map(field).collect()),
        ast::Value::Array(array) => Data::List(array.elements.into_iter().map(json_node).collect()),
        scalar => Data::Scalar(scalar.into()),
    };
    Node { span, data }
}

fn yaml_node(yaml: &MarkedYaml, offset: &dyn Fn(usize) -> usize) -> Node {
    let field = |(key, value): (&MarkedYaml, &MarkedYaml)| {
        let key = yaml_node(key, offset);
        Field {
            key: key.text().unwrap_or_default().into(),
            key_span: key.span,
            value: yaml_node(value, offset),
        }
    };
    let data = match &yaml.data {
        YamlData::Mapping(fields) => Data::Map(fields.iter().map(field).collect()),
        YamlData::Sequence(items) => {
            Data::List(items.iter().map(|item| yaml_node(item, offset)).collect())
        }
        YamlData::Tagged(_, inner) => return yaml_node(inner, offset),
        YamlData::Value(Scalar::String(text)) => Data::Scalar(text.as_ref().into()),
        YamlData::Value(Scalar::Boolean(flag)) => Data::Scalar((*flag).into()),
        YamlData::Value(Scalar::Integer(number)) => Data::Scalar((*number).into()),
        YamlData::Value(Scalar::FloatingPoint(number)) => Data::Scalar(number.0.into()),
        _ => Data::Scalar(Value::Null),
    };
    let start = offset(yaml.span.start.index());
    Node { span: start..offset(yaml.span.end.index()).max(start), data }
}
