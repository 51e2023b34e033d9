//! Review by a model, for what only the profile left at `ask`. Whatever goes wrong, the opinion is `ask`.

mod endpoint;

use std::collections::VecDeque;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::json;
use shelld_protocol::{Action, Decision, ReviewRecord, shorten};
use tokio::sync::Semaphore;

use self::endpoint::Endpoint;
use crate::config::ReviewConfig;
use crate::sync::{blocking, lock};

/// What the model is shown. It cannot allow what it has not seen whole.
const MAX_SCRIPTS: usize = 8;
const SCRIPT_BYTES: usize = 16 << 10;
const ACTIONS_BYTES: usize = 16 << 10;
/// How much of a prompt, and of an answer, the audit keeps.
const RECORDED_CHARS: usize = 4096;
const REASON_CHARS: usize = 500;
const CACHED_ANSWERS: usize = 256;
const CONCURRENT_REVIEWS: usize = 4;

pub struct Reviewer {
    endpoint: Arc<Endpoint>,
    slots: Arc<Semaphore>,
    hasher: RandomState,
    /// Real answers, oldest first. The model is fixed for the daemon's life, and so is no part of a key.
    cache: Mutex<VecDeque<(u64, String)>>,
}

pub struct Question {
    pub actions: Vec<Action>,
    pub cwd: PathBuf,
    pub reason: Option<String>,
    pub scripts: Vec<PathBuf>,
}

pub struct Opinion {
    pub decision: Decision,
    pub reason: String,
    pub record: ReviewRecord,
}

struct Prompt {
    text: String,
    key: u64,
    is_whole: bool,
}

#[derive(Deserialize)]
struct Answer {
    decision: Decision,
    #[serde(default)]
    reason: String,
}

impl Reviewer {
    pub fn new(config: ReviewConfig) -> Self {
        let slots = Arc::new(Semaphore::new(CONCURRENT_REVIEWS));
        Self { endpoint: Arc::new(Endpoint::new(config)), slots, hasher: RandomState::new(), cache: Mutex::default() }
    }

    pub async fn review(&self, question: Question) -> Opinion {
        let prompt = blocking(|| self.prompt(&question));
        let cached = lock(&self.cache).iter().find(|(key, _)| *key == prompt.key).map(|(_, text)| text.clone());
        let is_cached = cached.is_some();
        let said = match cached {
            Some(text) => Ok(text),
            None => self.consult(prompt.text.clone()).await,
        };
        let answer = said.as_deref().ok().and_then(understand);
        if let (Ok(text), Some(_), false) = (&said, &answer, is_cached) {
            let mut cache = lock(&self.cache);
            let excess = (cache.len() + 1).saturating_sub(CACHED_ANSWERS);
            cache.drain(..excess);
            cache.push_back((prompt.key, text.clone()));
        }
        let (decision, reason) = match (answer, &said) {
            (Some(Answer { decision: Decision::Allow, .. }), _) if !prompt.is_whole => {
                (Decision::Ask, "It is too long for the reviewing model to see whole.".into())
            }
            (Some(Answer { decision: Decision::Ask, reason }), _) => (
                Decision::Ask,
                format!("The reviewing model leaves it to a person: {}", shorten(&reason, REASON_CHARS)),
            ),
            (Some(Answer { decision, reason }), _) => (decision, shorten(&reason, REASON_CHARS)),
            (None, Ok(_)) => (Decision::Ask, "The reviewing model gave no usable answer.".into()),
            (None, Err(problem)) => (Decision::Ask, format!("The reviewing model could not be asked ({problem}).")),
        };
        let answer = shorten(&said.unwrap_or_else(|problem| format!("[{problem}]")), RECORDED_CHARS);
        let (model, prompt) = (self.endpoint.model().to_owned(), shorten(&prompt.text, RECORDED_CHARS));
        Opinion { decision, reason, record: ReviewRecord { model, prompt, answer, cached: is_cached } }
    }

    async fn consult(&self, prompt: String) -> Result<String, String> {
        let endpoint = self.endpoint.clone();
        let exchange = async {
            let slot = self.slots.clone().acquire_owned().await;
            let ask = move || (endpoint.ask(include_str!("instructions.txt"), &prompt), slot).0;
            tokio::task::spawn_blocking(ask).await.map_err(|error| error.to_string())?
        };
        tokio::time::timeout(self.endpoint.patience(), exchange).await.unwrap_or_else(|_| Err("it timed out".into()))
    }

    fn prompt(&self, question: &Question) -> Prompt {
        let folder = shelld_os::canonicalize(&question.cwd).unwrap_or_else(|_| question.cwd.clone());
        let scripts: Vec<_> = question.scripts.iter().take(MAX_SCRIPTS).map(|path| (path, read_start(path))).collect();
        let actions = json!(question.actions);
        let (actions_text, mut is_whole) = (actions.to_string(), question.scripts.len() <= MAX_SCRIPTS);
        is_whole &= actions_text.len() <= ACTIONS_BYTES;
        let actions =
            if actions_text.len() <= ACTIONS_BYTES { actions } else { shorten(&actions_text, ACTIONS_BYTES).into() };
        let key = self.hasher.hash_one((&question.actions, &folder, &scripts));
        let shown = scripts.iter().map(|(path, contents)| {
            let is_cut = contents.as_ref().is_none_or(|contents| contents.len() > SCRIPT_BYTES);
            is_whole &= !is_cut;
            let contents = contents.as_deref().map(String::from_utf8_lossy);
            json!({ "path": path.to_string_lossy(), "contents": contents, "incomplete": is_cut })
        });
        let shown: Vec<_> = shown.collect();
        let text = json!({ "actions": actions, "folder": folder.to_string_lossy(), "reason": question.reason, "scripts": shown });
        Prompt { text: text.to_string(), key, is_whole }
    }
}

/// One byte more than is shown, if there is that much.
fn read_start(path: &Path) -> Option<Vec<u8>> {
    let mut contents = Vec::new();
    let file = path.is_file().then(|| File::open(path).ok()).flatten()?;
    file.take(SCRIPT_BYTES as u64 + 1).read_to_end(&mut contents).ok().map(|_| contents)
}

/// The whole answer must be the object, bare or in a code fence: one found amid prose may be a quotation.
fn understand(text: &str) -> Option<Answer> {
    let text = text.trim();
    let fenced = text
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"))
        .map(|inner| inner.trim_start_matches("json"));
    let object = fenced.unwrap_or(text).trim();
    serde_json::from_str(object).ok().filter(|_| object.starts_with('{') && object.len() <= RECORDED_CHARS)
}
