from benchmarks.subcommands import run_subcommand

SUBCOMMANDS = {
    "everyday": "every command, API call and screen, on small and large stores",
    "khal": "`status` and `agenda` with 10,000 events, beside `khal list`",
    "loading": "`personalize`, up to its first step",
    "stays": "fixes to stays, beside trackintel",
    "large-import": "a Records.json of 1.5 GB, and a Timeline.json",
    "waits": "how long an alert waits while stays are found again",
    "crowd": "importing and listing 2,500 people",
    "log-import": "WiFi logs, beside a line-by-line reader",
    "maps": "a map of a million addresses: adding it, look-ups, forecasts and ticks",
    "service": "the idle service, and a tick beside a large calendar",
    "campus": "a generated campus, from logs to adapters",
    "adapters": "batch personalisation, beside a plain peft loop",
    "training": "`portable` DeepMove beside `paper`, from scratch",
}

if __name__ == "__main__":
    run_subcommand("benchmarks.speed", SUBCOMMANDS)
