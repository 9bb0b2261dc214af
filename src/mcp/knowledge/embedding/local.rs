//! A sentence model in ONNX form, run in this process.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use rten::Value;
use rten_text::tokenizer::{EncodeOptions, Tokenizer};
use tokio::sync::{OnceCell, oneshot};

use super::Fault;
use super::download::{Download, MODEL, MODEL_SHA256};
use crate::client::{Variable, Variables};
use crate::mcp::knowledge::format::sha256;

/// The positions that a BERT model has.
const MAX_TOKENS: usize = 512;

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Clone)]
enum Place {
    Folder(PathBuf),
    Hub(Download),
}

pub struct Local {
    place: Place,
    loaded: Arc<OnceCell<Worker>>,
}

/// The thread that owns the model, whose tokenizer can't move between threads.
struct Worker {
    name: String,
    jobs: mpsc::Sender<Job>,
}

type Job = (Vec<String>, oneshot::Sender<Fallible<Vec<Vec<f32>>>>);

struct Model {
    name: String,
    network: rten::Model,
    tokenizer: Tokenizer,
}

impl Local {
    pub fn new(folder: Option<Variable>, variables: &Variables) -> crate::Result<Self> {
        let place = match folder {
            Some(folder) if weights(folder.value.trim().as_ref()).is_none() => {
                return Err(folder.invalid("the folder holds no model.onnx or onnx/model.onnx"));
            }
            Some(folder) => Place::Folder(folder.value.trim().into()),
            None => Place::Hub(Download::new(variables)?),
        };
        Ok(Self { place, loaded: Arc::default() })
    }

    pub async fn name(&self) -> Result<&str, Fault> {
        Ok(&self.worker().await?.name)
    }

    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, Fault> {
        let (reply, vectors) = oneshot::channel();
        let _ = self.worker().await?.jobs.send((texts.to_vec(), reply));
        let vectors = vectors.await.map_err(|_| Fault::Broken("the local model has stopped".to_owned()))?;
        vectors.map_err(|error| Fault::BadInput(format!("the local model failed: {error}")))
    }

    async fn worker(&self) -> Result<&Worker, Fault> {
        if !self.loaded.initialized() {
            // A task of its own, so that the download goes on when a search stops waiting for it.
            let (place, loaded) = (self.place.clone(), self.loaded.clone());
            let loading = tokio::spawn(async move { loaded.get_or_try_init(|| place.load()).await.map(drop) });
            let outcome = loading.await.unwrap_or_else(|error| Err(error.into()));
            outcome.map_err(|error| Fault::Broken(format!("the local model could not be loaded: {error}")))?;
        }
        self.loaded.get().ok_or_else(|| Fault::Broken("the local model is not loaded".to_owned()))
    }
}

impl Place {
    async fn load(self) -> Fallible<Worker> {
        let folder = match self {
            Self::Folder(folder) => folder,
            Self::Hub(download) => download.folder().await?,
        };
        let ((ready, name), (jobs, queue)) = (oneshot::channel(), mpsc::channel::<Job>());
        std::thread::Builder::new().spawn(move || match Model::read(&folder) {
            Err(error) => drop(ready.send(Err(error))),
            Ok(model) => {
                let _ = ready.send(Ok(model.name.clone()));
                for (texts, reply) in queue.into_iter().filter(|(_, reply)| !reply.is_closed()) {
                    let _ = reply.send(texts.iter().map(|text| model.embed(text)).collect());
                }
            }
        })?;
        Ok(Worker { name: name.await??, jobs })
    }
}

fn weights(folder: &Path) -> Option<PathBuf> {
    ["model.onnx", "onnx/model.onnx"].into_iter().map(|file| folder.join(file)).find(|path| path.is_file())
}

impl Model {
    fn read(folder: &Path) -> Fallible<Self> {
        let weights = weights(folder).ok_or("model.onnx is missing")?;
        // A folder's name says nothing sure about the model in it.
        let name = match sha256(&std::fs::read(&weights)?).as_str() {
            MODEL_SHA256 => MODEL.to_owned(),
            hash => format!("onnx-{}", &hash[..12]),
        };
        let tokenizer =
            Tokenizer::from_file(folder.join("tokenizer.json")).map_err(|error| format!("tokenizer.json: {error}"))?;
        Ok(Self { name, tokenizer, network: rten::Model::load_file(weights)? })
    }

    /// The sum of the tokens' vectors, which points where their mean does.
    fn embed(&self, text: &str) -> Fallible<Vec<f32>> {
        let options = EncodeOptions { max_chunk_len: Some(MAX_TOKENS), ..EncodeOptions::default() };
        let tokens: Vec<_> =
            self.tokenizer.encode(text, Some(options))?.token_ids().iter().map(|id| *id as i32).collect();
        let length = tokens.len();
        let mut inputs = Vec::new();
        for (name, row) in
            [("input_ids", tokens), ("attention_mask", vec![1; length]), ("token_type_ids", vec![0; length])]
        {
            if let Some(node) = self.network.find_node(name) {
                inputs.push((node, Value::from_shape([1, length], row)?.into()));
            }
        }
        let output = *self.network.output_ids().first().ok_or("the model has no output")?;
        let [states] = self.network.run_n(inputs, [output], None)?;
        let ([_, _, dimensions], states) = states.into_shape_vec::<f32, 3>()?;
        Ok((0..dimensions).map(|dimension| states.iter().skip(dimension).step_by(dimensions).sum()).collect())
    }
}
