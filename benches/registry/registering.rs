//! Durable registrations, and what a request and the daemon's memory come to as the store grows tenfold.

use std::time::Duration;

use swoosh_registry::Admin;

use crate::daemon::Daemon;
use crate::http::Http;
use crate::keys::{Keys, id, route};
use crate::{Options, in_parallel, median, megabytes, milliseconds, report, timed};

const SAMPLES: usize = 200;

pub(crate) fn as_the_store_grows(daemon: &Daemon, keys: &Keys, options: &Options) {
    let (http, admin) = (Http::new(&daemon.registry()), Admin::new(daemon.registry(), daemon.admin_token()));
    let total = options.keys as usize;
    for stage in [0..total / 10, total / 10..total] {
        println!(
            "Growing to {} keys, with {} clients and a new TLS connection for each request",
            stage.end, options.clients
        );
        let ids: Vec<_> = stage.clone().map(id).collect();
        let invite = |ids| admin.invite(ids, Duration::from_secs(3600), false).unwrap();
        let invites: Vec<_> = ids.chunks(500).flat_map(invite).collect();
        let register = |number: usize| {
            http.send("PUT", &route(number), Some(&invites[number - stage.start].token), &keys.file(number)).is(201);
        };
        let time = timed(|| in_parallel(options.clients, stage.clone(), register));
        report("durable registrations a second", format!("{:.1}", stage.len() as f64 / time.as_secs_f64()));
        report("time per registration", milliseconds(time / stage.len() as u32));

        let latency = |route: String| timed(|| drop(http.get(&route).is(200)));
        let spread = (0..SAMPLES).map(|sample| route(sample * stage.end / SAMPLES));
        report("fetching a key, median", milliseconds(median(spread.map(latency))));
        let heads = (0..SAMPLES).map(|sample| format!("/v1/checkpoint?nonce={sample:064x}"));
        report("fetching a signed head, median", milliseconds(median(heads.map(latency))));

        in_parallel(options.clients, 0..stage.end, |number| drop(http.get(&route(number)).is(200)));
        report("memory, after serving every key", megabytes(daemon.memory("VmRSS")));
        report("memory, at its peak", megabytes(daemon.memory("VmHWM")));
    }
}
