"""datatrove's sentence deduplication with its defaults, in three stages. It runs in its own environment.

Usage: clean_peer.py FOLDER_OF_JSONL WORK_FOLDER. A task takes a file, so give it a file for each core.
"""

import sys
from pathlib import Path

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import SentenceDedupFilter, SentenceDedupSignature, SentenceFindDedups
from datatrove.pipeline.dedup.sentence_dedup import SentDedupConfig
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter

if __name__ == "__main__":
    source, work = sys.argv[1:]
    tasks = len(list(Path(source).iterdir()))
    signatures, duplicates = f"{work}/signatures", f"{work}/duplicates"
    config = SentDedupConfig()
    stages = [
        [JsonlReader(source), SentenceDedupSignature(signatures, finder_workers=tasks, config=config)],
        [SentenceFindDedups(signatures, duplicates, config=config)],
        [
            JsonlReader(source),
            SentenceDedupFilter(duplicates, config=config),
            JsonlWriter(f"{work}/out", compression=None),
        ],
    ]
    for number, pipeline in enumerate(stages):
        LocalPipelineExecutor(pipeline, tasks=tasks, logging_dir=f"{work}/log-{number}").run()
