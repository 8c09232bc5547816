//! Graph files.

use anywarp::graph::{Data, Graph};
use anywarp::{ErrorKind, Format};
use anywarp_testing::{count_from, cpu, fixture};

fn first_version() -> String {
    std::fs::read_to_string(fixture("graphs/version-1.graph")).unwrap()
}

fn results(text: &str) -> anywarp::Result<Vec<Vec<f32>>> {
    let device = cpu();
    let picture = super::image(&device, [1, 1], Format::RGBA8, &[51, 102, 153, 255]);
    let compiled = Graph::parse(text)?.compile(&device)?;
    let call = compiled
        .call()
        .input("x", &[1f32, 2.0, 3.0, 6.0, 5.0, 4.0])
        .input("picture", &picture)
        .input("planes", &picture);
    let numbers = |(_, data): (&str, &Data)| match data {
        Data::Array(array) => array.to_vec(),
        Data::Image(image) => Ok(image.to_vec()?.into_iter().map(f32::from).collect()),
        _ => unreachable!(),
    };
    call.run()?.iter().map(numbers).collect()
}

#[test]
fn the_first_version_gives_its_results_however_it_is_saved() {
    let text = first_version();
    let comments = text.lines().filter_map(|line| line.split_once("  # "));
    let wanted: Vec<Vec<f32>> = comments
        .map(|(_, numbers)| numbers.split(' ').map(|number| number.parse().unwrap()).collect())
        .collect();
    let saved = [
        text.clone(),
        text.replace('\n', "\r\n"),
        text.replace(' ', "\t"),
        format!("\u{feff}\n\n{}", text.trim_end()),
    ];
    for text in saved {
        super::assert_same(&results(&text).unwrap(), &wanted, "the outputs");
    }
}

#[test]
fn a_mistake_is_given_with_its_line() {
    let cases = [
        ("y = x + [1, 2]", "line 3: `+` of f32[?, 3] and f32[2]: sizes 3 and 2 differ, and neither is 1"),
        (
            "y = stencil(x,\n [1, 2])",
            "line 3: `stencil` of f32[?, 3] and f32[2]: the weights need 2 axes too",
        ),
        ("\r\n\ry = z * 2", "line 5: `z` is not defined"),
        ("y = blur(x)", "line 3: `blur`: there is no such function"),
        ("y = sum(x, axis = 1)", "line 3: `sum`: argument `axis` is unknown, or given twice"),
        (
            "y = resize(x, cubic, [2, 2])",
            "line 3: `resize`: argument `method`: `cubic` is not one of `nearest`, `bilinear`",
        ),
        ("y = x x", "line 3: expected the end of the line, and found `x`"),
        ("y = (x", "line 3: expected `)`, and found the end of the file"),
        ("y = 1.2.3", "line 3: `1.2.3` is not a number"),
        ("y = x $ 2", "line 3: '$' has no meaning here"),
        ("y = [[1, 2], [3]]", "line 3: the rows of a list differ in length"),
        (
            "output y: rgba8 = x",
            "line 3: `output` of f32[?, 3]: an image is made from [1, height, width, channels]",
        ),
    ];
    for (line, message) in cases {
        assert_eq!(
            Graph::parse(&format!("input x: f32[?, 3]\n# A comment\n{line}")).unwrap_err().to_string(),
            message
        );
    }
}

#[test]
fn sizes_and_nesting_are_limited() {
    let doubling = "x = [1, 2, 3, 4, 5, 6, 7, 8]\n".to_owned()
        + &"x = [x, x, x, x, x, x, x, x, x, x, x, x]\n".repeat(20);
    for text in [
        format!("x = {}", "(".repeat(100_000)),
        format!("x = {}1", "-".repeat(100_000)),
        format!("x = abs(1){}", " + 2".repeat(60_000)),
        doubling,
    ] {
        assert_eq!(Graph::parse(&text).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn mutated_graphs_cause_no_panic() {
    let (text, mut rng) = (first_version(), fastrand::Rng::with_seed(10));
    let (head, outputs) = text.split_at(text.find("\noutput ").unwrap());
    let lines: Vec<&str> = outputs.split("\noutput ").skip(1).collect();
    let pieces = [
        "0",
        "1",
        "2",
        "-1",
        "7",
        "x",
        "row",
        "square4",
        "picture",
        "[]",
        "nan",
        "1e30",
        "4294967297",
        ",",
        "[",
        "]",
        "u8",
        "i32",
        "-",
    ];
    let mut ran = 0;
    for _ in 0..20 * count_from("ANYWARP_TEST_SEEDS", 100) {
        let line = rng.choice(&lines).unwrap().split('#').next().unwrap();
        let is_in_word = |character: char| character.is_alphanumeric();
        let start = line[..rng.usize(..line.len())].trim_end_matches(is_in_word);
        let end = line[start.len()..].trim_start_matches(is_in_word);
        let text = format!("{head}\noutput {start}{}{end}", rng.choice(pieces).unwrap());
        match results(&text) {
            Ok(_) => ran += 1,
            Err(error) => {
                assert!(matches!(error.kind(), ErrorKind::Malformed | ErrorKind::Limit), "{error} in\n{text}")
            }
        }
    }
    assert!(ran > 0);
}

#[test]
fn comparisons_chain_as_in_mathematics() {
    let compile = |test: &str| Graph::parse(&format!("input x: f32[?]\noutput y = {test}"));
    for device in anywarp_testing::devices() {
        let compiled = compile("1 < x < 3").unwrap().compile(&device).unwrap();
        let outputs = compiled.call().input("x", &[0f32, 1.0, 2.0, 3.0]).run().unwrap();
        assert_eq!(outputs.array("y").unwrap().to_vec::<bool>().unwrap(), [false, false, true, false]);
    }
    assert!(compile("1 < x == 3").is_err_and(|error| error.to_string().contains("more than one reading")));
}

#[test]
fn one_channel_of_a_colour_picture_is_its_grey() {
    let graph = Graph::parse("input x: f32[1, ?, ?, 1]\noutput y = x * 1").unwrap();
    for device in anywarp_testing::devices() {
        let cyan_and_grey =
            super::image(&device, [2, 1], Format::RGBA8, &[0, 255, 255, 255, 51, 51, 51, 255]);
        let outputs = graph.compile(&device).unwrap().call().input("x", &cyan_and_grey).run().unwrap();
        // ITU-R BT.601 weighs green with 0.587, and blue with 0.114.
        assert_eq!(outputs.array("y").unwrap().to_vec::<f32>().unwrap(), [0.587 + 0.114, 0.2]);
    }
}
