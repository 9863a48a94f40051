//! One element gets new text: in the engine, and in AccessKit's tree.

use accesskit::{NodeId, TreeId, TreeInfo, TreeUpdate};
use accesskit_consumer::{NodeRef, Tree, TreeChangeHandler};
use ambient_engine::sizes::Text;
use ambient_peers::Node;
use anyhow::{Result, ensure};

use super::{BATCH, Made, Picks};
use crate::measure::Operation;
use crate::servers::{Engine, clean};
use crate::workload::{Document, Workload, root_of};

/// Long texts make a shorter batch, which holds about this much.
const BATCH_BYTES: usize = 256 * 1024;

/// Which element each step edits.
#[derive(Clone, Copy)]
pub enum Aim {
    /// The same one, as typing does.
    Same,
    /// Any leaf with text.
    Random,
}

/// A leaf: its number in document order, which is its id in AccessKit, and its id in the engine.
type Leaf = (usize, String);

/// A store of elements whose text can be set.
trait Store {
    fn set_text(&mut self, leaf: &Leaf, text: &str) -> Result<()>;
    /// Every element's text, in document order.
    fn texts(&self) -> Result<Vec<Option<String>>>;
}

/// A batch of edits, each one a call of its own.
struct Edits<S> {
    store: S,
    picks: Picks<Leaf>,
    texts: Vec<String>,
    stamps: usize,
    expected: Vec<Option<String>>,
}

/// Edits of the engine's tree. Each makes a snapshot.
pub fn engine(aim: Aim, workload: &Workload) -> Made {
    let engine = Engine::serving(&Document::new(workload))?;
    // A provider that has been read keeps more than one that has not.
    engine.answer();
    edits(engine, aim, workload)
}

/// One-node updates of an `accesskit_consumer` tree, which has one thread and no snapshots.
pub fn accesskit(aim: Aim, workload: &Workload) -> Made {
    let mut nodes = Vec::new();
    let root = flatten(&workload.root, &mut nodes);
    let update =
        TreeUpdate { nodes, tree: Some(TreeInfo::new(root)), tree_id: TreeId::ROOT, focus: root };
    edits(AccessKit { tree: Tree::new(update, true), elements: workload.elements }, aim, workload)
}

fn edits(store: impl Store + 'static, aim: Aim, workload: &Workload) -> Made {
    let nodes = workload.root.descendants().enumerate();
    let mut leaves: Vec<_> =
        nodes.filter(|(_, node)| node.children.is_empty() && node.text().is_some()).collect();
    if let Aim::Same = aim {
        leaves = leaves.get(leaves.len() / 2).into_iter().copied().collect();
    }
    let picks = Picks::new(leaves.iter().map(|(at, node)| (*at, node.id.clone())).collect())?;
    // Like the text that is there, so that the workload's kind and length of text are measured.
    let model = leaves[0].1.text().unwrap_or_default();
    let tail = &model[model.ceil_char_boundary(8)..];
    let steps = (BATCH_BYTES / (8 + tail.len())).clamp(2, BATCH);
    let texts = vec![Text::Ascii.generate(8, 0) + tail; steps];
    Ok(Box::new(Edits { store, picks, texts, stamps: 0, expected: texts_of(&workload.root) }))
}

fn texts_of(root: &Node) -> Vec<Option<String>> {
    root.descendants().map(|node| node.text().map(Into::into)).collect()
}

impl<S: Store> Operation for Edits<S> {
    fn steps(&self) -> usize {
        self.texts.len()
    }

    fn prepare(&mut self) -> Result<()> {
        self.picks.draw();
        for ((at, _), text) in self.picks.batch.iter().zip(&mut self.texts) {
            // No text is set twice, since setting what is there already is no change.
            self.stamps += 1;
            text.replace_range(..8, &format!("{:08x}", self.stamps));
            self.expected[*at].get_or_insert_default().clone_from(text);
        }
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        let mut edits = self.picks.batch.iter().zip(&self.texts);
        edits.try_for_each(|(leaf, text)| self.store.set_text(leaf, text))
    }

    fn verify(&mut self) -> Result<()> {
        ensure!(self.store.texts()? == self.expected, "an edit was lost");
        Ok(())
    }
}

impl Store for Engine {
    fn set_text(&mut self, (_, id): &Leaf, text: &str) -> Result<()> {
        clean(self.provider.edit(|tree| tree.set_text(id, text)))
    }

    fn texts(&self) -> Result<Vec<Option<String>>> {
        Ok(texts_of(&root_of(&self.answer())?))
    }
}

struct AccessKit {
    tree: Tree,
    elements: usize,
}

fn accesskit_node(text: Option<&str>) -> accesskit::Node {
    let mut node = accesskit::Node::new(accesskit::Role::Label);
    if let Some(text) = text {
        node.set_value(text);
    }
    node
}

fn flatten(node: &Node, nodes: &mut Vec<(NodeId, accesskit::Node)>) -> NodeId {
    let at = nodes.len();
    nodes.push((NodeId(at as u64), accesskit_node(node.text())));
    for child in &node.children {
        let child = flatten(child, nodes);
        nodes[at].1.push_child(child);
    }
    nodes[at].0
}

impl Store for AccessKit {
    fn set_text(&mut self, (at, _): &Leaf, text: &str) -> Result<()> {
        let nodes = vec![(NodeId(*at as u64), accesskit_node(Some(text)))];
        let update = TreeUpdate { nodes, tree: None, tree_id: TreeId::ROOT, focus: NodeId(0) };
        self.tree.update_and_process_changes(update, &mut Unheard);
        Ok(())
    }

    fn texts(&self) -> Result<Vec<Option<String>>> {
        let text = |at| {
            let node = self.tree.state().node_by_tree_local_id(NodeId(at as u64), TreeId::ROOT)?;
            node.data().value().map(Into::into)
        };
        Ok((0..self.elements).map(text).collect())
    }
}

/// No assistive technology listens, as no host watches the engine here.
struct Unheard;

impl TreeChangeHandler for Unheard {
    fn node_added(&mut self, _: &NodeRef) {}
    fn node_updated(&mut self, _: &NodeRef, _: &NodeRef) {}
    fn focus_moved(&mut self, _: Option<&NodeRef>, _: Option<&NodeRef>) {}
    fn node_removed(&mut self, _: &NodeRef) {}
}
