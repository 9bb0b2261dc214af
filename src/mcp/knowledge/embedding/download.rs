//! Getting the default model from Hugging Face, once.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::reason;
use crate::client::Variables;
use crate::mcp::knowledge::format::sha256;

pub const MODEL: &str = "all-MiniLM-L6-v2";
/// Of `model.onnx`.
pub const MODEL_SHA256: &str = "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e";
/// The ONNX export of sentence-transformers/all-MiniLM-L6-v2. The hashes pin it.
const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
const FILES: [(&str, &str); 2] = [
    ("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
    ("onnx/model.onnx", MODEL_SHA256),
];
const SILENCE: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Download {
    hub: String,
}

impl Download {
    pub fn new(variables: &Variables) -> crate::Result<Self> {
        let hub = variables.get("HF_ENDPOINT")?.map_or("https://huggingface.co".to_owned(), |hub| hub.value);
        Ok(Self { hub })
    }

    /// The model's folder, with whatever it lacked fetched.
    pub async fn folder(&self) -> Result<PathBuf, String> {
        let folder =
            dirs::cache_dir().ok_or("this user has no cache folder; set ES_EMBEDDING_DIR")?.join("es7").join(MODEL);
        for (file, hash) in FILES.into_iter().filter(|(file, _)| !folder.join(file).exists()) {
            tracing::warn!("downloading {file} of {REPOSITORY} into {}", folder.display());
            let bytes = self.fetch(file).await.map_err(|error| {
                format!("{file} could not be downloaded ({}); ES_EMBEDDING_DIR names a copy", reason(error))
            })?;
            if sha256(&bytes) != hash {
                return Err(format!("the downloaded {file} of {REPOSITORY} does not have the expected SHA-256"));
            }
            // Renamed when whole, so that an interrupted run leaves no half of a model.
            let (path, draft) = (folder.join(file), folder.join(format!("{}.part", std::process::id())));
            fs::create_dir_all(folder.join("onnx"))
                .and_then(|()| fs::write(&draft, bytes))
                .and_then(|()| fs::rename(&draft, &path))
                .map_err(|error| format!("{}: {error}", path.display()))?;
        }
        Ok(folder)
    }

    async fn fetch(&self, file: &str) -> reqwest::Result<bytes::Bytes> {
        let url = format!("{}/{REPOSITORY}/resolve/{REVISION}/{file}", self.hub.trim().trim_end_matches('/'));
        let http = reqwest::Client::builder().read_timeout(SILENCE).build()?;
        http.get(url).send().await?.error_for_status()?.bytes().await
    }
}
