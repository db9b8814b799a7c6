//! Shares the machine's cores with the build that started us, through the jobserver of make or cargo.

use std::io;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};

use jobserver::{Acquired, Client, HelperThread};

struct Tokens {
    /// Fetches tokens until it is dropped, which also wakes all who wait for one.
    fetcher: Mutex<Option<HelperThread>>,
    fetched: Mutex<Receiver<io::Result<Acquired>>>,
}

/// The jobserver of the build, if it has one.
pub(crate) struct Jobserver(Option<Client>);

impl Jobserver {
    /// Connects to the jobserver that the environment names. It must be called before any file is opened.
    pub(crate) fn inherit() -> Self {
        // SAFETY: the process has opened no file yet, so the descriptors that the environment names are inherited.
        #[allow(unsafe_code)]
        Self(unsafe { Client::from_env_ext(true) }.client.ok())
    }
}

/// Leave to run threads beside the main one, for one batch. Without a jobserver there is always leave.
pub(crate) struct Cores {
    tokens: Option<Tokens>,
}

impl Cores {
    pub(crate) fn new(jobserver: &Jobserver) -> Self {
        let client = jobserver.0.clone();
        let (sender, fetched) = channel();
        let fetcher = client.and_then(|client| client.into_helper_thread(move |token| _ = sender.send(token)).ok());
        let tokens = fetcher.map(|fetcher| Tokens { fetcher: Mutex::new(Some(fetcher)), fetched: Mutex::new(fetched) });
        Self { tokens }
    }

    /// Calls `work` when the build has a core to spare, unless [`Self::stop_waiting`] comes first.
    pub(crate) fn with_one(&self, work: &dyn Fn()) {
        let Some(tokens) = &self.tokens else { return work() };
        if let Ok(fetcher) = tokens.fetcher.lock() {
            fetcher.iter().for_each(HelperThread::request_token);
        }
        let token = tokens.fetched.lock().ok().and_then(|fetched| fetched.recv().ok()?.ok());
        // The token goes back to the jobserver when it is dropped, after the work.
        if token.is_some() {
            work();
        }
    }

    pub(crate) fn stop_waiting(&self) {
        drop(self.tokens.as_ref().and_then(|tokens| tokens.fetcher.lock().ok()?.take()));
    }
}
