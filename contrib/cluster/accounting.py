"""A private MariaDB and slurmdbd."""

from . import host
from .client import Client
from .processes import Daemon, Keeper
from .spec import Spec

# The data is thrown away, so nothing is synced.
MARIADB_OPTIONS = [
    "--skip-networking",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-flush-method=nosync",
    "--innodb-file-per-table=0",
    "--innodb-use-native-aio=0",
    "--innodb-log-file-size=8M",
    "--debug-no-sync",
]


def start_accounting(client: Client, keeper: Keeper, spec: Spec) -> Daemon:
    """Returns slurmdbd, with the cluster, this user and the partitions' QOS in its database."""
    data = client.dir / "mariadb"
    data.mkdir(mode=0o700)
    database_socket = data / "socket"
    options = ["--no-defaults", f"--datadir={data}", f"--tmpdir={data}", *MARIADB_OPTIONS]
    client.run(["mariadb-install-db", *options, "--skip-test-db", "--force"])
    options += [f"--user={host.USER}", f"--socket={database_socket}", "--skip-grant-tables"]
    keeper.start("mariadb", [host.program("mariadbd"), *options], client.env).wait_ready(
        database_socket.exists
    )

    environment = client.env | {"MYSQL_UNIX_PORT": str(database_socket)}
    slurmdbd = keeper.start("slurmdbd", [host.slurm_daemon("slurmdbd"), "-D"], environment)
    slurmdbd.wait_ready(lambda: client.attempt("sacctmgr list cluster").returncode == 0)
    commands = ["add cluster private", "add account users", f"add user {host.USER} account=users"]
    commands += [f"add qos {name}" for name in spec.partition_qos]
    for command in [*commands, *spec.sacctmgr]:
        client.run(f"sacctmgr --immediate {command}")
    return slurmdbd
