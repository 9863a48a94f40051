//! The body of a response.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker, ready};
use std::thread::{self, Thread};
use std::{fmt, io, mem};

use bytes::{Buf, Bytes};
use http_body::{Frame, SizeHint};
use tokio::task::JoinHandle;
use tokio::task::coop::unconstrained;

use super::watch::Watch;
use crate::mcp::Reply;

/// The body of a [`Responder`](crate::Responder)'s response.
///
/// An async server polls it as an [`http_body::Body`], on any executor; a blocking one reads it as
/// an [`io::Read`]. Nearly every body is ready at once and knows its length. A watch streams until
/// the provider ends it or the body is dropped, so flush after each piece; and a `locate` that
/// asks the app's callback waits until its deadline at most. Both need the provider's runtime, so
/// don't read them on the only thread of one that [`Builder::runtime`](crate::Builder::runtime) named.
pub struct Body(pub(super) Kind);

pub(super) enum Kind {
    Ready(Reply),
    Asking(JoinHandle<Reply>),
    Watch(Box<Watch>),
}

impl Body {
    /// Waits for the app's callback, if it was asked.
    pub(super) fn poll_settled(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        if let Kind::Asking(asking) = &mut self.0 {
            // It fails only if the app's runtime has shut down.
            self.0 = Kind::Ready(ready!(Pin::new(asking).poll(cx)).unwrap_or_default());
        }
        Poll::Ready(())
    }

    /// The bytes that are next, if there are more.
    fn poll_unsent(&mut self, cx: &mut Context<'_>) -> Poll<Option<&mut Reply>> {
        ready!(self.poll_settled(cx));
        let unsent = match &mut self.0 {
            Kind::Ready(reply) => reply,
            Kind::Watch(watch) => ready!(watch.poll_unsent(cx)),
            Kind::Asking(_) => return Poll::Pending,
        };
        Poll::Ready(unsent.has_remaining().then_some(unsent))
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let piece = ready!(self.get_mut().poll_unsent(cx)).and_then(Reply::next_piece);
        Poll::Ready(piece.map(|piece| Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        matches!(&self.0, Kind::Ready(reply) if !reply.has_remaining())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.0 {
            Kind::Ready(reply) => SizeHint::with_exact(reply.remaining() as u64),
            _ => SizeHint::new(),
        }
    }
}

impl io::Read for Body {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        struct Unpark(Thread);
        impl Wake for Unpark {
            fn wake(self: Arc<Self>) {
                self.0.unpark();
            }
        }

        let reading = poll_fn(|cx| {
            let unsent = ready!(self.poll_unsent(cx));
            Poll::Ready(unsent.map_or(Ok(0), |unsent| unsent.reader().read(out)))
        });
        // Inside a task that has used up its budget, tokio would wait for it to yield.
        let mut reading = pin!(unconstrained(reading));
        let mut waker = Waker::noop().clone();
        let mut can_wake = false;
        loop {
            match reading.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(read) => return read,
                Poll::Pending if can_wake => thread::park(),
                Poll::Pending => {
                    (waker, can_wake) = (Arc::new(Unpark(thread::current())).into(), true)
                }
            }
        }
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body").finish_non_exhaustive()
    }
}

/// A body that gives hyper all its pieces as one frame. hyper queues 16 frames for a write, but
/// takes 64 slices from one.
pub(super) struct Vectored(pub Body);

impl http_body::Body for Vectored {
    type Data = Reply;
    type Error = Infallible;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Reply>, Infallible>>> {
        let unsent = ready!(self.get_mut().0.poll_unsent(cx));
        Poll::Ready(unsent.map(|unsent| Ok(Frame::data(mem::take(unsent)))))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}
