use std::{fs, sync::LazyLock};

use assize_t5::{Model, Pool, Precision, WINDOW};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use crate::tiny::{VOCABULARY, checkpoint};

const ANSWERS: [u32; 2] = [3, 49];

/// From `scripts/embedded/pytorch.py tiny`, for prompts of 1, 9 and 300 tokens.
const PYTORCH: [[f64; 2]; 3] = [
    [0.28146877884864807, -1.56548273563385],
    [-0.8677980303764343, -1.5468767881393433],
    [-0.3686442971229553, -0.8426670432090759],
];

static MODELS: LazyLock<[Model; 2]> = LazyLock::new(|| [Precision::Float32, Precision::fastest()].map(load));

#[cfg(test)]
fn load(precision: Precision) -> Model {
    Model::load(checkpoint().path(), &ANSWERS, precision).unwrap()
}

fn prompt(length: u32) -> Vec<u32> {
    (1..=length).map(|index| index * 7 % VOCABULARY).collect()
}

#[test]
fn logits_are_those_of_pytorch() {
    for (model, tolerance) in MODELS.iter().zip([1e-4, 0.05]) {
        let logits = model.logits(&[&prompt(1), &prompt(9), &prompt(300)]).unwrap();
        for (ours, theirs) in logits.concat().into_iter().zip(PYTORCH.concat()) {
            assert!((f64::from(ours) - theirs).abs() < tolerance, "{logits:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn logits_do_not_depend_on_batch_mates(prompts in vec(vec(0..VOCABULARY, 1..90), 1..12)) {
        let prompts: Vec<_> = prompts.iter().map(Vec::as_slice).collect();
        for model in MODELS.iter() {
            let alone: Vec<_> = prompts.iter().flat_map(|prompt| model.logits(&[prompt]).unwrap()).collect();
            prop_assert_eq!(model.logits(&prompts).unwrap(), alone);
        }
    }
}

#[tokio::test]
async fn a_pool_gives_each_caller_its_own_answers_and_errors() {
    let pool = Pool::start(load(Precision::Float32)).unwrap();
    let calls = (0..40).map(|length| pool.logits(vec![prompt(length), prompt(50)]));
    let results = futures::future::join_all(calls).await;
    assert!(results[0].is_err());
    for length in 1..40 {
        assert_eq!(results[length as usize], MODELS[0].logits(&[&prompt(length), &prompt(50)]));
    }
}

#[test]
fn a_prompt_past_the_window_or_the_vocabulary_is_refused() {
    assert!(MODELS[0].logits(&[&prompt(WINDOW as u32)]).is_ok());
    let long = MODELS[0].logits(&[&prompt(WINDOW as u32 + 1)]).unwrap_err();
    assert!(long.to_string().contains("513 tokens"), "{long}");
    assert!(MODELS[0].logits(&[&[VOCABULARY]]).is_err());
}

#[test]
fn a_damaged_checkpoint_is_refused_with_the_file_and_the_cause() {
    type Edit = fn(Vec<u8>) -> Vec<u8>;
    let edits: [(&str, Edit, &str); 4] = [
        ("model.safetensors", |bytes| bytes[..bytes.len() - 4].to_vec(), "model.safetensors: the file is cut short"),
        ("model.safetensors", |_| b"version https://git-lfs".to_vec(), "not in the safetensors format"),
        ("config.json", |bytes| String::from_utf8(bytes).unwrap().replace("96", "128").into(), "of shape"),
        ("config.json", |bytes| String::from_utf8(bytes).unwrap().replace("gated-gelu", "relu").into(), "not a T5 1.1"),
    ];
    for (file, edit, cause) in edits {
        let folder = checkpoint();
        let path = folder.path().join(file);
        fs::write(&path, edit(fs::read(&path).unwrap())).unwrap();
        let error = Model::load(folder.path(), &ANSWERS, Precision::Float32).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
