"""`python -m benchmarks [NAME …]`, after `dvc repro table@mnist prepare@cifar10`."""

import argparse

from threadpoolctl import threadpool_info

from benchmarks.conv_pretraining import conv_pretraining
from benchmarks.interfaces import growth, interfaces
from benchmarks.pipeline import pipeline
from benchmarks.resnet_race import resnet_race
from benchmarks.search import claim_d, search
from benchmarks.sweeps import sweep_digits, sweep_mnist
from benchmarks.training import autoencoder, perceptron_epoch, products, rbm_epoch
from sae_fknn.network.compute import Compute
from sae_fknn.threads import thread_count

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        products,
        rbm_epoch,
        search,
        perceptron_epoch,
        claim_d,
        pipeline,
        sweep_digits,
        sweep_mnist,
        interfaces,
        growth,
        autoencoder,
        resnet_race,
        conv_pretraining,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)} (default: all)"
    )
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}")
    kernels = {pool["architecture"] for pool in threadpool_info() if pool.get("architecture")}
    precision = Compute.choose(device="cpu").dtype
    print(f"{thread_count()} threads; {precision}; BLAS kernels {', '.join(kernels)}")
    for name in arguments.names or BENCHMARKS:
        BENCHMARKS[name](arguments.repeats)


if __name__ == "__main__":
    main()
