//! The policy against an empty one and against Rego, each with a new instance for every request.

mod rego;

use std::time::Instant;

use plimsoll_tests::{Policy, built, median, no_grant, samples};
use serde_json::{Value, json};

/// The baseline's request, with variables added until its object has about `bytes`.
fn grown(request: &Value, bytes: usize, prefix: &str) -> Value {
    let mut request = request.clone();
    let variables =
        (0..bytes / 100).map(|n| json!({"name": format!("{prefix}{n:06}"), "value": "x".repeat(72 - prefix.len())}));
    samples::pod(&mut request["object"])["containers"][0]["env"].as_array_mut().expect("env").extend(variables);
    request
}

fn main() {
    let (ours, rego) = (Policy::built(), rego::Rego::build().expect("the Rego baseline builds"));
    let empty = built("PLIMSOLL_EMPTY_POLICY", "target/wasm32-unknown-unknown/policy/examples/empty.wasm");
    let empty = Policy::compile(std::fs::read(empty).expect("the empty policy"));
    println!("Module sizes in bytes: empty {}, plimsoll {}, Rego {}\n", empty.bytes.len(), ours.bytes.len(), rego.size);

    let allowed =
        serde_json::from_str::<Value>(&samples::read("tests/benches/baseline/review.json")).expect("JSON")["request"]
            .take();
    let mut denied = allowed.clone();
    let pod = samples::pod(&mut denied["object"]);
    (pod["serviceAccountName"], pod["containers"][0]["resources"]["limits"]) = ("default".into(), Value::Null);
    let mut config_map = samples::agent("decomposer")[0].clone();
    (0..1000).for_each(|n| {
        config_map["data"][format!("PROMPT_{n}")] =
            "Your task: answer as=asked, or mail help@example.org. ".repeat(19).into();
    });

    println!("| request | empty | plimsoll, over empty | Rego, over empty | ratio |\n| --- | --: | --: | --: | --: |");
    let (defaults, no_look_ups) = (json!({}), json!({"related": "off"}));
    for (name, request, settings, is_allowed, rounds) in [
        ("`review.json`, allowed", allowed.clone(), &defaults, true, 3000),
        ("denied, three findings", denied.clone(), &defaults, false, 3000),
        ("the same with `related: off`", denied, &no_look_ups, false, 3000),
        ("1 MiB Deployment", grown(&allowed, 1 << 20, "OTEL_"), &defaults, true, 15),
        ("1 MiB ConfigMap", samples::create(&config_map), &defaults, true, 50),
    ] {
        let payload = json!({"request": request, "settings": settings}).to_string().into_bytes();
        let contenders: [&dyn Fn() -> Vec<u8>; 3] = [
            &|| empty.call("validate", &payload, no_grant()),
            &|| ours.call("validate", &payload, no_grant()),
            &|| rego.evaluate(&payload).expect("Rego evaluates"),
        ];
        let [_, our_answer, their_answer] =
            contenders.map(|contender| serde_json::from_slice::<Value>(&contender()).expect("JSON"));
        assert_eq!(
            [&our_answer["accepted"], &their_answer[0]["result"]["response"]["allowed"]],
            [is_allowed; 2],
            "{name}"
        );

        let [base, ours, rego] = microseconds(contenders, rounds);
        println!(
            "| {name} | {base:.0} µs | {:.0} µs | {:.0} µs | {:.2} |",
            ours - base,
            rego - base,
            (ours - base) / (rego - base)
        );
    }

    println!("\n| object | allowed | every added variable a finding |\n| --: | --: | --: |");
    for kib in [256, 512, 1024, 2000] {
        let payloads = ["OTEL_", "BAD_"]
            .map(|prefix| json!({"request": grown(&allowed, kib << 10, prefix)}).to_string().into_bytes());
        let [allowed, denied] = microseconds(
            [&|| ours.call("validate", &payloads[0], no_grant()), &|| ours.call("validate", &payloads[1], no_grant())],
            9,
        );
        println!("| {kib} KiB | {:.1} ms | {:.1} ms |", allowed / 1000.0, denied / 1000.0);
    }
}

/// The median of each. They take turns in shuffled order, since each run also pays a little for the one before.
fn microseconds<const N: usize>(contenders: [&dyn Fn() -> Vec<u8>; N], rounds: usize) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::new());
    let (mut order, mut random) = (std::array::from_fn::<_, N, _>(|index| index), fastrand::Rng::with_seed(1));
    for _ in 0..rounds {
        random.shuffle(&mut order);
        for index in order {
            let start = Instant::now();
            std::hint::black_box(contenders[index]());
            times[index].push(start.elapsed().as_secs_f64() * 1e6);
        }
    }
    times.map(median)
}
