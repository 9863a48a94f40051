//! Reads the files that users name.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use ambient_engine::lines::MAX_LINE_BYTES;
use anyhow::{Context, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

/// A file's text, as valid UTF-8. Gzip is unpacked, and a byte-order mark is honoured.
pub fn decode(file: impl Read + 'static) -> io::Result<impl BufRead> {
    let mut file = BufReader::new(file);
    let gzip = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    let bytes: Box<dyn Read> =
        if gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(Some(encoding_rs::UTF_8)).bom_override(true);
    Ok(BufReader::new(decoder.build(bytes)))
}

/// The whole of a file, through [`decode`].
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let (mut bytes, name) = (Vec::new(), path.display());
    let len = File::open(path)
        .and_then(decode)
        .and_then(|text| text.take(MAX_LINE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("could not read {name}"))?;
    ensure!(len <= MAX_LINE_BYTES, "{name} is longer than {} MiB", MAX_LINE_BYTES >> 20);
    Ok(String::from_utf8(bytes)?)
}
