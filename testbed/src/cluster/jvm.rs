//! The command that runs a node. It skips the servers' scripts, which start several more JVMs.

use std::path::Path;
use std::process::Command;

use super::Builder;
use crate::install::{Installation, tools};
use crate::{Product, Server};

/// What the servers' own launchers set, as far as it affects behaviour.
const ALWAYS: &[&str] = &[
    "-Xss1m",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-OmitStackTraceInFastThrow",
    // The JVM's statistics file would be left in /tmp after a kill.
    "-XX:-UsePerfData",
    "-Djava.awt.headless=true",
    "-Dfile.encoding=UTF-8",
    "-Djna.nosys=true",
    "-Dio.netty.noUnsafe=true",
    "-Dio.netty.noKeySetOptimization=true",
    "-Dio.netty.recycler.maxCapacityPerThread=0",
    "-Dio.netty.allocator.numDirectArenas=0",
    "-Dlog4j.shutdownHookEnabled=false",
    "-Dlog4j2.disable.jmx=true",
    "-Dlog4j2.formatMsgNoLookups=true",
    "--add-opens=java.base/java.io=ALL-UNNAMED",
];

/// Gives up peak speed for a start that takes little CPU.
const QUICK_START: &[&str] = &[
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
];

pub fn command(plan: &Builder, installation: &Installation, folder: &Path) -> Command {
    let Installation { home, java } = installation;
    let mut command = tools::unprivileged(java);
    command.env_clear().env("LC_ALL", "C.UTF-8").current_dir(folder);
    command.env("LIBFFI_TMPDIR", folder.join("tmp"));
    command.args(ALWAYS).arg(format!("-Xmx{}m", plan.heap_mb));
    if plan.normal_jvm {
        command.arg("-XX:+UseG1GC").arg(format!("-Xms{}m", plan.heap_mb));
    } else {
        command.args(QUICK_START).arg(format!("-Xms{}m", plan.heap_mb.min(256)));
    }
    match plan.server {
        Server::OpenSearch3 => command
            .arg(format!("-javaagent:{}/agent/opensearch-agent.jar", home.display()))
            .args(["--add-modules=jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED"])
            .arg("-Djava.locale.providers=SPI,CLDR"),
        _ => command.arg("-Djava.locale.providers=SPI,COMPAT"),
    };
    let (namespace, main) = match plan.server.product() {
        Product::Elasticsearch => ("es", "org.elasticsearch.bootstrap.Elasticsearch"),
        Product::OpenSearch => ("opensearch", "org.opensearch.bootstrap.OpenSearch"),
    };
    command
        .arg(format!("-Djava.io.tmpdir={}", folder.join("tmp").display()))
        .arg(format!("-D{namespace}.path.home={}", home.display()))
        .arg(format!("-D{namespace}.path.conf={}", folder.join("config").display()))
        .arg(format!("-D{namespace}.distribution.type=zip"))
        .args(["-Des.distribution.flavor=oss", "-Des.bundled_jdk=true", "-cp"])
        .arg(home.join("lib/*"))
        .arg(main);
    command
}
