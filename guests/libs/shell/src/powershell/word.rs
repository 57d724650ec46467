//! One word of PowerShell, with its spelling for bash.

/// The bash variable that stands for PowerShell's `$_`.
pub const ITEM: &str = "PS_ITEM";

#[derive(Clone, Default)]
pub struct Word {
    /// The word, escaped for use between double quotes in bash.
    pub escaped: String,
    /// The word's literal parts.
    pub text: String,
    /// The word starts with a quote, a variable or a bracket, so it is not a command or parameter.
    pub is_value: bool,
    /// The word follows a comma, and so continues the previous word's list.
    pub continues_list: bool,
    /// The statements in `{ }`.
    pub block: Option<String>,
    /// The statements in the word's last `( )`.
    pub group: Option<String>,
}

impl Word {
    pub fn bash(&self) -> String {
        format!("\"{}\"", self.escaped)
    }

    /// The part after the first `:` of a word such as `-Path:src`.
    pub fn after_colon(&self) -> Option<Self> {
        let (escaped, text) = (self.escaped.split_once(':')?.1, self.text.split_once(':')?.1);
        Some(Self { escaped: escaped.into(), text: text.into(), is_value: true, ..Self::default() })
    }

    pub fn push(&mut self, c: char) {
        // PowerShell takes either slash in a path.
        let c = if c == '\\' { '/' } else { c };
        self.text.push(c);
        match c {
            '~' if self.escaped.is_empty() => self.escaped += "${HOME}",
            '$' | '`' | '"' => self.escaped.extend(['\\', c]),
            _ => self.escaped.push(c),
        }
    }
}
