//! The array that snapshots are made of.

use std::array;

use triomphe::Arc;

const PAGE: usize = 32;
const PAGES: usize = 64;
const BOOK: usize = PAGE * PAGES;

/// An endless array, default wherever it was never written, whose clones share its pages.
///
/// A write copies a page only if another clone holds it. The writer alternates between two
/// clones, and brings the idle one up to date with [`catch_up`](Self::catch_up); so with no reader
/// about, a write allocates nothing and costs the same at any size.
#[derive(Default)]
pub(super) struct Paged<T> {
    books: Vec<Arc<Book<T>>>,
    blank: T,
    /// What was written since this clone last caught up; `None` if that is too much to list.
    written: Option<Vec<u32>>,
}

#[derive(Clone)]
struct Book<T> {
    /// The stamp of the latest write to the book, and to each of its pages.
    stamp: u64,
    stamps: [u64; PAGES],
    pages: [Arc<[T; PAGE]>; PAGES],
}

impl<T: Clone + Default> Paged<T> {
    #[inline]
    pub fn get(&self, index: u32) -> &T {
        let index = index as usize;
        let book = self.books.get(index / BOOK);
        book.map_or(&self.blank, |book| &book.pages[index / PAGE % PAGES][index % PAGE])
    }

    /// For writing. `stamp` is what [`written_since`](Self::written_since) goes by.
    #[inline(always)]
    pub fn get_mut(&mut self, index: u32, stamp: u64) -> &mut T {
        match &mut self.written {
            // Past this, sharing every page again is cheaper than repeating each write.
            Some(written) if written.len() > self.books.len() * BOOK / 8 => self.written = None,
            Some(written) if written.last() != Some(&index) => written.push(index),
            _ => {}
        }
        self.entry(index as usize, stamp)
    }

    #[inline(always)]
    fn entry(&mut self, index: usize, stamp: u64) -> &mut T {
        if index / BOOK >= self.books.len() {
            self.grow(index / BOOK + 1);
        }
        let book = unshared(&mut self.books[index / BOOK]);
        book.stamp = stamp;
        book.stamps[index / PAGE % PAGES] = stamp;
        &mut unshared(&mut book.pages[index / PAGE % PAGES])[index % PAGE]
    }

    #[cold]
    fn grow(&mut self, books: usize) {
        let blank = Arc::new(array::from_fn(|_| T::default()));
        let pages = array::from_fn(|_| blank.clone());
        self.books.resize(books, Arc::new(Book { stamp: 0, stamps: [0; PAGES], pages }));
    }

    /// Makes this equal to `newer`, which was equal to it before its latest writes.
    #[inline(always)]
    pub fn catch_up(&mut self, newer: &Self, stamp: u64) {
        // A keystroke writes only one of a tree's arrays.
        if newer.written().is_none_or(|written| !written.is_empty()) {
            self.repeat_writes(newer, stamp);
        }
        self.written.get_or_insert_default().clear();
    }

    fn repeat_writes(&mut self, newer: &Self, stamp: u64) {
        let Some(written) = newer.written() else { return self.books.clone_from(&newer.books) };
        for &index in written {
            self.entry(index as usize, stamp).clone_from(newer.get(index));
        }
    }

    /// What was written since it last caught up, unless that was too much to list.
    pub fn written(&self) -> Option<&[u32]> {
        self.written.as_deref()
    }

    /// Every entry of every page that was written with a stamp later than `stamp`.
    pub fn written_since(&self, stamp: u64) -> impl Iterator<Item = (u32, &T)> {
        let books = self.books.iter().enumerate().filter(move |(_, book)| book.stamp > stamp);
        books.flat_map(move |(number, book)| {
            let pages = (0..PAGES).filter(move |&page| book.stamps[page] > stamp);
            pages.flat_map(move |page| {
                ((number * BOOK + page * PAGE) as u32..).zip(&*book.pages[page])
            })
        })
    }
}

/// `Arc::make_mut`, with the copy kept out of line so that the check can go inline.
#[inline(always)]
pub(super) fn unshared<T: Clone>(shared: &mut Arc<T>) -> &mut T {
    #[cold]
    fn copy<T: Clone>(shared: &mut Arc<T>) {
        Arc::make_mut(shared);
    }
    if !shared.is_unique() {
        copy(shared);
    }
    Arc::get_mut(shared).expect("nobody else can clone it")
}

/// Like a new array, a clone has no list of writes, so whatever catches up with it shares it whole.
impl<T: Default> Clone for Paged<T> {
    fn clone(&self) -> Self {
        Self { books: self.books.clone(), ..Self::default() }
    }
}
