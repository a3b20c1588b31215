"""Runs a Hocket task file on Spark, which splits the input and does the shuffle.

    spark-submit spark/driver.py words.ts 'hdfs:///books/*' -o hdfs:///counts

Each stage is `hocket mapreduce FILE --stage ...`. The task file and the hocket binary travel with
the job, so executors need neither. Pass files that the task file imports with Spark's --files.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from py4j.protocol import Py4JJavaError
from pyspark import SparkFiles
from pyspark.errors import AnalysisException
from pyspark.sql import Row, SparkSession, functions

MEMORY_OF_A_STAGE = "256MB"


@dataclass(frozen=True)
class Stages:
    """The stages of a task file. Their methods run on executors."""

    binary: str
    task_file: str
    flags: tuple[str, ...]

    def run(self, stage: str, lines: Iterable[bytes], input_name: str = "") -> Iterator[bytes]:
        """Pipes lines through a stage. Unlike RDD.pipe, a failure always raises, and says why."""
        command = [SparkFiles.get(self.binary), "mapreduce", SparkFiles.get(self.task_file)]
        command += ["--stage", stage, "--memory", MEMORY_OF_A_STAGE, *self.flags]
        environment = {**os.environ, "mapreduce_map_input_file": input_name}
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.writelines(line + b"\n" for line in lines)
            stdin.seek(0)
            with subprocess.Popen(
                command, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, env=environment
            ) as process:
                yield from (line[:-1] for line in process.stdout or ())
            stderr.seek(0)
            said = stderr.read().decode(errors="replace")
        if process.returncode != 0:
            raise RuntimeError(f"the {stage} stage ended with status {process.returncode}: {said[-4000:]}")
        sys.stderr.write(said)

    def map(self, rows: Iterable[Row]) -> Iterator[bytes]:
        for name, of_file in groupby(rows, key=lambda row: str(row[0])):
            yield from self.run("map", (bytes(row[1]) for row in of_file), name)

    def map_and_combine(self, rows: Iterable[Row]) -> Iterator[tuple[bytes, bytes]]:
        for line in self.run("combine", self.map(rows)):
            key, _, value = line.partition(b"\t")
            yield key, value

    def reduce(self, pairs: Iterable[tuple[bytes, bytes]]) -> Iterator[bytes]:
        return self.run("reduce", (key + b"\t" + value for key, value in pairs))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task_file")
    parser.add_argument("inputs", nargs="+", help="files, folders or patterns that Spark can read")
    parser.add_argument("-o", "--output", required=True, help="a new folder for the parts")
    parser.add_argument("--reducers", type=int, help="default: one for each core")
    parser.add_argument("--format", choices=["lines", "jsonl"], default="lines")
    parser.add_argument("--param", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--hocket", default=shutil.which("hocket"), help="the binary, built for the executors")
    arguments = parser.parse_args()
    if arguments.hocket is None:
        parser.error("hocket is not on the PATH; name it with --hocket")
    if arguments.reducers is not None and arguments.reducers < 1:
        parser.error("--reducers must be at least 1")
    for path in arguments.hocket, arguments.task_file:
        if not os.path.isfile(path):
            parser.error(f"there is no file {path}")
    return arguments


def run_job(spark: SparkSession, arguments: argparse.Namespace) -> None:
    for path in arguments.hocket, arguments.task_file:
        spark.sparkContext.addFile(path)
    flags = (f"--format={arguments.format}", *(f"--param={param}" for param in arguments.param))
    stages = Stages(os.path.basename(arguments.hocket), os.path.basename(arguments.task_file), flags)
    # As bytes, text that is not UTF-8 reaches the map stage unchanged, and is reported there.
    lines = spark.read.text(arguments.inputs).select(functions.input_file_name(), functions.col("value").cast("binary"))
    (
        lines.rdd.mapPartitions(stages.map_and_combine)
        .partitionBy(arguments.reducers or spark.sparkContext.defaultParallelism)
        .mapPartitions(stages.reduce)
        .saveAsTextFile(arguments.output)
    )


def main() -> None:
    arguments = parse_arguments()
    with SparkSession.builder.appName(f"hocket {arguments.task_file}").getOrCreate() as spark:
        try:
            run_job(spark, arguments)
        except (Py4JJavaError, AnalysisException) as error:
            # The frames of Java's stack would bury what the stage said.
            sys.exit("\n".join(line for line in str(error).splitlines() if not line.startswith("\t")))


if __name__ == "__main__":
    main()
