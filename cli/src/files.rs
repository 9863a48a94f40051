//! Reads the files that users name.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use ambient_engine::lines::MAX_LINE_BYTES;
use anyhow::{Context, ensure};
use flate2::read::MultiGzDecoder;

/// A file's text, unpacked if its name ends in `.gz`. A byte-order mark is honoured, UTF-16's too.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| {
        let is_gzip = path.extension().is_some_and(|extension| extension == "gz");
        let file: Box<dyn Read> =
            if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        file.take(MAX_LINE_BYTES as u64 + 1).read_to_end(&mut bytes)
    });
    let len = read.with_context(|| format!("could not read {}", path.display()))?;
    ensure!(
        len <= MAX_LINE_BYTES,
        "{} is longer than {} MiB",
        path.display(),
        MAX_LINE_BYTES >> 20
    );
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
