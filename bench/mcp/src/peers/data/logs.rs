//! Two more styles of log, of 20 fields each, beside the testbed's ECS events.

use fastrand::Rng;
use serde_json::{Value, json};

use super::pick;

/// As a Kubernetes log shipper writes them: a short line, and much about the one of 12 pods that wrote it.
pub fn container(random: &mut Rng, nth: u32) -> Value {
    let pod = &mut Rng::with_seed(random.u64(..12));
    let app = pick(pod, "billing gateway scheduler mailer inventory");
    let (revision, suffix) =
        (format!("{:010x}", pod.u64(..1 << 40)), String::from_iter((0..5).map(|_| pod.lowercase())));
    let (job, count) = (random.u32(10_000..99_999), random.u32(1..900));
    let line = match random.u8(..5) {
        0 => "health check passed".to_owned(),
        1 => format!("job {job} finished, {count} items written"),
        2 => format!("retrying \"sync-{job}\" after error: context deadline exceeded"),
        3 => format!("lease renewed for {count}s"),
        _ => format!("dequeued batch id={job} size={count}"),
    };
    json!({
        "time": format!("2025-06-11T09:{:02}:{:02}.{:09}Z", nth / 60, nth % 60, random.u32(..1_000_000_000)),
        "stream": pick(random, "stdout stdout stdout stderr"),
        "log": line,
        "severity": pick(random, "INFO INFO INFO DEBUG WARNING"),
        "caller": format!("{}.go:{}", pick(random, "worker queue server lease"), random.u32(20..400)),
        "cluster": "prod-eu-2",
        "tag": format!("kube.{app}"),
        "docker": {"container_id": format!("{:032x}{:032x}", pod.u128(..), pod.u128(..))},
        "kubernetes": {
            "namespace_name": pick(pod, "payments platform default"),
            "pod_name": format!("{app}-{revision}-{suffix}"),
            "pod_id": uuid(pod),
            "pod_ip": format!("10.42.{}.{}", pod.u8(..8), pod.u8(2..)),
            "host": format!("ip-10-0-{}-17.eu-west-1.compute.internal", pod.u8(1..4)),
            "container_name": app,
            "container_image": format!("registry.example.com/{app}:v2.{}.{}", pod.u8(..30), pod.u8(..5)),
            "labels": {"app": app, "pod-template-hash": revision, "tier": pick(pod, "backend edge"), "team": pick(pod, "core growth ops")},
            "restart_count": pod.u8(..3),
        },
    })
}

/// As a web proxy writes them: flat, with short names, its own ids, and few values that repeat.
pub fn access(random: &mut Rng, nth: u32) -> Value {
    let (id, chrome) = (uuid(random), random.u8(100..130));
    let page = format!("/{}/{}", pick(random, "item list user help img"), random.u32(1..100_000));
    json!({
        "_id": random.u64(1_000_000_000..9_999_999_999).to_string(),
        "time": 1_749_632_400_000 + u64::from(nth) * 700 + random.u64(..700),
        "reqId": id,
        "ip": format!("198.{}.{}.{}", random.u8(18..20), random.u8(..), random.u8(1..)),
        "port": random.u16(1024..),
        "verb": pick(random, "GET GET GET POST HEAD"),
        "uri": page,
        "args": (random.u8(..3) == 0).then(|| format!("page={}&sort={}", random.u8(1..20), pick(random, "price date"))),
        "proto": pick(random, "HTTP/1.1 HTTP/2.0"),
        "status": pick(random, "200 200 200 200 304 404 502"),
        "sent": random.u32(200..900_000),
        "took": f64::from(random.u32(1..3000)) / 1000.0,
        "vhost": pick(random, "www.example.com api.example.com static.example.com"),
        "referer": format!("https://www.example.com/list/{}", random.u32(1..5_000)),
        "ua": format!("Mozilla/5.0 ({}) Chrome/{chrome}.0.{}.0", pick(random, "Windows NT 10.0|Macintosh|Linux; Android 14"), random.u32(4000..7000)),
        "upstream": format!("10.1.0.{}:8080", random.u8(1..40)),
        "cache": pick(random, "HIT MISS BYPASS"),
        "tls": pick(random, "TLSv1.3 TLSv1.3 TLSv1.2"),
        "country": pick(random, "DE FR US GB NL PL BR IN JP"),
        "gzip": random.bool(),
        "flags": Vec::from_iter(["bot", "mobile", "new"].into_iter().filter(|_| random.u8(..4) == 0)),
    })
}

fn uuid(random: &mut Rng) -> String {
    let hex = format!("{:032x}", random.u128(..));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
