/// A fault in the command line that only shows once the scene is loaded.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WrongUsage(pub String);
