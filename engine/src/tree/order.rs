//! Finds a child by its position among very many siblings.

use super::batch::Note;
use super::state::{NONE, Slot};

/// The most children in a chunk. Near the square root of the largest lists, it balances scanning
/// the chunks against scanning one.
const CHUNK: usize = 256;

/// One parent's children in order, in chunks, so that an insert moves only a few of them.
pub(super) struct Order {
    /// Each chunk's number, in order. Never empty.
    sequence: Vec<u32>,
    /// The length of each chunk in `sequence`, side by side so that they are quick to sum.
    lens: Vec<u32>,
    /// By number.
    chunks: Vec<Vec<Slot>>,
    len: usize,
}

impl Order {
    pub fn new(children: impl Iterator<Item = Slot>, notes: &mut [Note]) -> Self {
        let children: Vec<_> = children.collect();
        let (sequence, lens, chunks) = Default::default();
        let mut order = Self { sequence, lens, chunks, len: children.len() };
        for chunk in children.chunks(CHUNK * 3 / 4) {
            order.add_chunk(order.sequence.len(), chunk.to_vec(), notes);
        }
        order
    }

    fn add_chunk(&mut self, at: usize, slots: Vec<Slot>, notes: &mut [Note]) {
        let number = self.chunks.len() as u32;
        slots.iter().for_each(|&slot| notes[slot as usize].chunk = number);
        self.sequence.insert(at, number);
        self.lens.insert(at, slots.len() as u32);
        self.chunks.push(slots);
    }

    pub fn at(&self, mut index: usize) -> Option<Slot> {
        for (&len, &number) in self.lens.iter().zip(&self.sequence) {
            match index.checked_sub(len as usize) {
                Some(rest) => index = rest,
                None => return Some(self.chunks[number as usize][index]),
            }
        }
        None
    }

    pub fn insert(&mut self, slot: Slot, previous: Slot, notes: &mut [Note]) {
        let number =
            if previous == NONE { self.sequence[0] } else { notes[previous as usize].chunk };
        let place = place_of(&self.sequence, number);
        let chunk = &mut self.chunks[number as usize];
        chunk.insert(if previous == NONE { 0 } else { place_of(chunk, previous) + 1 }, slot);
        notes[slot as usize].chunk = number;
        let upper = (chunk.len() >= CHUNK).then(|| chunk.split_off(CHUNK / 2));
        self.lens[place] = chunk.len() as u32;
        self.len += 1;
        if let Some(upper) = upper {
            self.add_chunk(place + 1, upper, notes);
        }
    }

    pub fn remove(&mut self, slot: Slot, number: u32) {
        let chunk = &mut self.chunks[number as usize];
        chunk.remove(place_of(chunk, slot));
        self.lens[place_of(&self.sequence, number)] -= 1;
        self.len -= 1;
    }

    /// Whether removals have left so many small chunks that building it anew would pay.
    pub fn is_worn(&self) -> bool {
        self.sequence.len() > 8 + self.len / (CHUNK / 8)
    }
}

fn place_of(all: &[u32], wanted: u32) -> usize {
    position(all, wanted).expect("it is in the order")
}

/// Where `wanted` is. `contains` is vectorised, and an iterator's `position` is not.
pub(crate) fn position(all: &[u32], wanted: u32) -> Option<usize> {
    let group = all.chunks(16).position(|group| group.contains(&wanted))?;
    Some(group * 16 + all[group * 16..].iter().position(|&one| one == wanted)?)
}
