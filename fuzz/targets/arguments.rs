#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    es7::mcp::fuzz::arguments(text);
});
