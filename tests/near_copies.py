"""Making near copies of texts, and measuring by brute force how near they are."""

from selfrep_sa.text.tokenizers.rules import WORDS


def brute_jaccard(one, other, n=5):
    a, b = (
        {tuple(words[i : i + n]) for i in range(max(len(words) - n + 1, 1))}
        for words in (WORDS.words(one), WORDS.words(other))
    )
    return len(a & b) / len(a | b)


def edited(text, rng, changes):
    words = text.split()
    for place in rng.sample(range(len(words)), changes):
        words[place] = f"new{rng.randrange(10**9)}"
    return " ".join(words)
