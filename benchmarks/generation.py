"""`generate` against a plain one-at-a-time `model.generate` loop: equal outputs, and speed.

    python benchmarks/generation.py ARTICLES.txt [--model facebook/bart-large-cnn] [--count 20]

`--random-weights` needs no download: it builds a model of bart-large-cnn's shape, and a tokenizer
from the articles. Its summaries mean nothing, and all run to the maximum length.
"""

import argparse
import platform
import tempfile
import time
from pathlib import Path

import tokenizers
import torch
import transformers

from selfrep_sa import Decoding, generate
from selfrep_sa.models.summarizer import choose_device, choose_dtype


def save_random_bart(articles, folder):
    config = transformers.BartConfig(vocab_size=50264)  # The defaults are bart-large's shape.
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel(unk_token="<unk>"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    marks = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    trainer = tokenizers.trainers.WordLevelTrainer(vocab_size=50264, special_tokens=list(marks.values()))
    words.train_from_iterator(articles, trainer)
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, **marks).save_pretrained(folder)
    torch.manual_seed(0)
    model = transformers.BartForConditionalGeneration(config)
    model.generation_config.update(
        num_beams=4, min_length=56, max_length=142, length_penalty=2.0, no_repeat_ngram_size=3
    )
    model.generation_config.early_stopping = True
    model.save_pretrained(folder)


def plain_loop(name, articles, device, dtype):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, dtype=dtype).to(device)
    summaries = []
    for article in articles:
        encoded = tokenizer(article, truncation=True, max_length=1024, return_tensors="pt").to(device)
        summaries.append(tokenizer.decode(model.generate(**encoded)[0], skip_special_tokens=True).strip())
    return summaries


def timed(work):
    wall, processor = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - wall, time.process_time() - processor


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", type=Path, help="a text file, an article a line")
    parser.add_argument("--model", default="facebook/bart-large-cnn", help="a model that takes no prefix")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--random-weights", action="store_true")
    parser.add_argument("--float32", action="store_true")
    options = parser.parse_args()
    everything = options.articles.read_text(encoding="utf-8").split("\n")
    articles = everything[: options.count]
    device = choose_device(None)
    decoding = Decoding(float32=options.float32)
    dtype = choose_dtype(device, options.float32)
    with tempfile.TemporaryDirectory() as scratch:
        name = f"{scratch}/model" if options.random_weights else options.model
        if options.random_weights:
            save_random_bart(everything, name)
        plain_loop(name, [articles[0][:200]], device, dtype)  # Warms the device for both sides.
        ours, *our_times = timed(lambda: generate(name, articles, f"{scratch}/out.jsonl", decoding))
        plain, *plain_times = timed(lambda: plain_loop(name, articles, device, dtype))
    hardware = torch.cuda.get_device_name() if device.type == "cuda" else platform.machine()
    print(f"{hardware}, {torch.get_num_threads()} threads, {ours.settings['dtype']}; loading is included")
    print(f"equal outputs: {sum(a == b for a, b in zip(ours.summaries, plain, strict=True))} of {len(plain)}")
    print(f"truncated inputs: {ours.truncated}")
    for clock, our_time, plain_time in zip(("wall", "processor"), our_times, plain_times, strict=True):
        print(f"{clock}: loop {plain_time:.1f} s, ours {our_time:.1f} s, {plain_time / our_time:.2f} times")


if __name__ == "__main__":
    main()
