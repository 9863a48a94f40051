//! What the benchmarks run on: generated trees and typing, or a folder of real ones.

mod document;
mod trace;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use ambient_engine::Limits;
use ambient_engine::sizes::Shape;
use ambient_peers::{Answer, Node};
use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;

pub use document::{Change, Document, Retyped, root_of, same_tree};
pub use trace::{Keystroke, Step, Trace, press};

/// A named tree.
pub struct Workload {
    /// Its name in tables.
    pub name: String,
    /// What [`named`](Self::named) takes to make it again, in another process.
    pub source: String,
    /// The tree.
    pub root: Node,
    /// How many elements it has.
    pub elements: usize,
}

/// The sizes of the pages that the targets name. Generated pages have them too.
pub const PAGE_SIZES: [usize; 5] = [25, 217, 1_414, 10_197, 54_054];

impl Workload {
    fn new(name: impl Into<String>, root: Node) -> Self {
        let name = name.into();
        Self { source: name.clone(), name, elements: root.descendants().count(), root }
    }

    /// The tree of a shape.
    pub fn shaped(name: impl Into<String>, shape: Shape) -> Result<Self> {
        Ok(Self::new(name, serde_json::from_str(&shape.json())?))
    }

    /// A tree eight wide with a line of ASCII in each element.
    pub fn sized(elements: usize) -> Result<Self> {
        Self::shaped(format!("lines-{elements}"), Shape { elements, ..Shape::default() })
    }

    /// A root with this many children.
    pub fn flat(siblings: usize) -> Result<Self> {
        let shape = Shape { elements: siblings + 1, depth: 2, ..Shape::default() };
        Self::shaped(format!("flat-{siblings}"), shape)
    }

    /// A tree with about as many bytes to an element as a real page has.
    pub fn page(elements: usize) -> Result<Self> {
        let shape = Shape { elements, text_bytes: 24, ..Shape::default() };
        Self::shaped(format!("page-{elements}"), shape)
    }

    /// The `current` answer in a file, which may be gzipped.
    pub fn open(path: &Path) -> Result<Self> {
        let text = read(path)?;
        let answer: Answer<Node> = serde_json::from_str(&text).with_context(|| {
            format!("{} is not an answer whose content is all text", path.display())
        })?;
        Ok(Self { source: path.display().to_string(), ..Self::new(stem(path), answer.root) })
    }

    /// A workload by its name, such as `lines-1000`, `flat-1000` or `page-1000`, or by its file.
    pub fn named(name: &str) -> Result<Self> {
        match name.split_once('-').map(|(kind, count)| (kind, count.parse())) {
            Some(("lines", Ok(count))) => Self::sized(count),
            Some(("flat", Ok(count))) => Self::flat(count),
            Some(("page", Ok(count))) => Self::page(count),
            _ => Self::open(name.as_ref()),
        }
    }
}

/// The answers in a corpus's `trees` folder, smallest first. With no corpus, generated pages.
pub fn pages(corpus: Option<&Path>) -> Result<Vec<Workload>> {
    let Some(corpus) = corpus else { return PAGE_SIZES.into_iter().map(Workload::page).collect() };
    let files = files(&corpus.join("trees"))?;
    let mut pages = files.iter().map(|path| Workload::open(path)).collect::<Result<Vec<_>>>()?;
    pages.sort_by_key(|page| page.elements);
    Ok(pages)
}

/// The most costly trees inside the recommended limits: the engine's own list of candidates, and
/// what the shape fuzzer has found, which is in `bench/shapes.json`.
pub fn costly_shapes() -> Result<Vec<(String, Shape)>> {
    let limits = Limits::recommended();
    let found: BTreeMap<String, Shape> = serde_json::from_str(include_str!("../../shapes.json"))?;
    let listed = Shape::costliest(&limits).into_iter().map(|(name, shape)| (name.into(), shape));
    Ok(listed.chain(found.into_iter().map(|(name, shape)| (name, shape.fit(&limits)))).collect())
}

/// The keystroke traces in a corpus's `traces` folder. With no corpus, generated typing.
pub fn traces(corpus: Option<&Path>) -> Result<Vec<Trace>> {
    let Some(corpus) = corpus else { return Ok(vec![Trace::generated(20_000)?]) };
    let open = |path: &PathBuf| {
        let trace = Trace::parse(stem(path), &read(path)?);
        trace.with_context(|| format!("{} is not a keystroke trace", path.display()))
    };
    files(&corpus.join("traces"))?.iter().map(open).collect()
}

/// The files `NAME.json` and `NAME.json.gz` in a folder. One such as `NAME.locations.json` is
/// about another file, and is passed over.
fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("listing {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        matches!(name.split_once('.'), Some((_, "json" | "json.gz")))
    });
    ensure!(!paths.is_empty(), "{} has no .json or .json.gz file", folder.display());
    paths.sort();
    Ok(paths)
}

fn stem(path: &Path) -> String {
    path.file_prefix().unwrap_or_default().to_string_lossy().into_owned()
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|mut file| match path.extension() {
        Some(extension) if extension == "gz" => MultiGzDecoder::new(file).read_to_end(&mut bytes),
        _ => file.read_to_end(&mut bytes),
    });
    read.with_context(|| format!("reading {}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
