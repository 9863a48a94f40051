use super::{App, Limits, protocol};

/// What is fixed when a provider is built.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub app: App,
    pub limits: Limits,
    /// Whether it declares 0.2.0, which has no `display`, `sensitive`, watch or `for`.
    pub pinned: bool,
    /// A helper's `attributes.via`.
    pub via: Option<String>,
    pub offers_tool: bool,
    pub offers_locate: bool,
}

impl Settings {
    pub fn protocol(&self) -> &'static str {
        if self.pinned { protocol::PINNED_VERSION } else { protocol::VERSION }
    }
}
