//! The limits on open connections.
//!
//! Past a limit a connection waits, before its handshake, for a slot. Slots come free in two ways: a busy connection
//! closes once it has had its turn, and a stalled one is displaced. So a crowd is served in turns at the full rate, and
//! stalling cannot lock anybody out.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use super::{Activity, Address, Phase};
use crate::config::Limits;
use crate::lock;

/// The least time for which a busy connection keeps its slot while others wait.
const TURN: Duration = Duration::from_secs(1);
/// No slot is taken from a working or idle connection while this many of its address's slots are changing hands. Each
/// change costs a handshake, so without this bound a slow machine would do nothing else.
const MAX_HANDOVERS: usize = 4;
/// The most handshakes at once for an address that is past its limit. On a slow machine, more would share the CPU until
/// all had timed out, and so would their replacements.
const MAX_HANDSHAKES: usize = 32;

/// Every connection that has been accepted and not closed.
pub(super) struct Connections {
    max_total: usize,
    max_per_address: usize,
    lists: Mutex<Lists>,
}

/// There are a few hundred in each list, and scanning them costs far less than a handshake.
#[derive(Default)]
struct Lists {
    /// Those that have a slot.
    served: Vec<Arc<Activity>>,
    /// Oldest first.
    waiting: Vec<Arc<Activity>>,
}

/// What the connections of one address are doing.
#[derive(Default)]
struct Usage {
    served: usize,
    waiting: usize,
    handovers: usize,
    handshakes: usize,
    /// The position of the one that a newcomer from the same address may displace.
    stalled: Option<usize>,
}

/// One connection's slot or its place in the queue, until it is dropped.
pub(super) struct Ticket {
    connections: Arc<Connections>,
    pub(super) activity: Arc<Activity>,
}

impl Connections {
    pub(super) fn new(limits: &Limits) -> Arc<Self> {
        Arc::new(Self {
            max_total: limits.max_connections.get(),
            max_per_address: limits.max_connections_per_address.get(),
            lists: Mutex::default(),
        })
    }

    /// Queues a new connection, and serves it at once if there is room. As many may wait as may be served.
    pub(super) fn enqueue(self: &Arc<Self>, address: Address) -> Ticket {
        let activity = Arc::new(Activity::new(address));
        let mut lists = lock(&self.lists);
        lists.waiting.push(activity.clone());
        self.fill_slots(&mut lists);
        if lists.waiting.len() > self.max_total {
            lists.shorten_queue();
        }
        Ticket { connections: self.clone(), activity }
    }

    pub(super) fn has_queue(&self) -> bool {
        !lock(&self.lists).waiting.is_empty()
    }

    /// Serves those that wait, as far as other connections have stalled or finished their handshakes meanwhile.
    pub(super) fn advance_queue(&self) {
        self.fill_slots(&mut lock(&self.lists));
    }

    fn fill_slots(&self, lists: &mut Lists) {
        while let Some((next, stalled)) = self.choose_next(lists) {
            if let Some(position) = stalled {
                lists.served.swap_remove(position).displace();
            }
            let activity = lists.waiting.remove(next);
            activity.admit();
            lists.served.push(activity);
        }
    }

    /// The position of the waiting connection to serve next, and that of the stalled one whose slot it takes, if any.
    ///
    /// The address with the fewest slots goes first, so that nobody queues behind another address's crowd.
    fn choose_next(&self, lists: &Lists) -> Option<(usize, Option<usize>)> {
        if lists.waiting.is_empty() {
            return None;
        }
        let stalled = lists.stalled();
        let by_address = lists.usage(&stalled);
        let candidates = lists.waiting.iter().enumerate().filter_map(|(position, activity)| {
            let usage = &by_address[&activity.address];
            if usage.served + usage.waiting > self.max_per_address && usage.handshakes >= MAX_HANDSHAKES {
                return None;
            }
            let displaced = if usage.served >= self.max_per_address {
                Some(usage.stalled?)
            } else if lists.served.len() >= self.max_total {
                Some(*stalled.first()?)
            } else {
                None
            };
            Some((usage.served, position, displaced))
        });
        let (_, position, displaced) = candidates.min()?;
        Some((position, displaced))
    }
}

impl Lists {
    /// Sums up each address. `stalled` is the result of [`stalled`](Self::stalled).
    fn usage(&self, stalled: &[usize]) -> HashMap<Address, Usage> {
        let mut by_address = HashMap::<Address, Usage>::new();
        for activity in &self.waiting {
            by_address.entry(activity.address).or_default().waiting += 1;
        }
        for activity in &self.served {
            let usage = by_address.entry(activity.address).or_default();
            let is_shaking = matches!(activity.phase().0, Phase::Queued | Phase::Handshake) && !activity.is_stalled();
            usage.served += 1;
            usage.handovers += usize::from(activity.is_changing_hands());
            usage.handshakes += usize::from(is_shaking);
        }
        for &position in stalled {
            let activity = &self.served[position];
            let usage = by_address.entry(activity.address).or_default();
            // Its client may be idle only because it is busy with those handovers.
            let is_spared = activity.phase().0 == Phase::Idle && usage.handovers >= MAX_HANDOVERS;
            if usage.stalled.is_none() && !is_spared {
                usage.stalled = Some(position);
            }
        }
        by_address
    }

    /// The positions of the served connections that may be displaced: the longest stalled first, and transfers last.
    fn stalled(&self) -> Vec<usize> {
        let mut stalled: Vec<_> =
            (0..self.served.len()).filter(|&position| self.served[position].is_stalled()).collect();
        stalled.sort_by_cached_key(|&position| {
            let (phase, since) = self.served[position].phase();
            (matches!(phase, Phase::Receiving | Phase::Sending), since)
        });
        stalled
    }

    /// Turns away the oldest connection of the address that has the most waiting. Were it the newest, a queue of silent
    /// connections would lock out the other clients at their address.
    fn shorten_queue(&mut self) {
        let usage = self.usage(&[]);
        // Of equals, `max_by_key` gives the last.
        let positions = (0..self.waiting.len()).rev();
        if let Some(oldest) = positions.max_by_key(|&position| usage[&self.waiting[position].address].waiting) {
            self.waiting.remove(oldest).displace();
        }
    }
}

impl Ticket {
    /// Decides whether a connection that has been served since `start` must close after this response, for one that
    /// waits for its slot.
    pub(super) fn end_turn_if_due(&self, start: Instant) -> bool {
        if start.elapsed() < TURN {
            return false;
        }
        let lists = lock(&self.connections.lists);
        let address = self.activity.address;
        let is_full = lists.served.len() >= self.connections.max_total;
        let is_wanted = lists.waiting.iter().any(|other| is_full || other.address == address);
        let handovers = lists.served.iter().filter(|other| other.address == address && other.is_changing_hands());
        let is_due = is_wanted && handovers.count() < MAX_HANDOVERS;
        if is_due {
            self.activity.leave();
        }
        is_due
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut lists = lock(&self.connections.lists);
        lists.served.retain(|other| !Arc::ptr_eq(other, &self.activity));
        lists.waiting.retain(|other| !Arc::ptr_eq(other, &self.activity));
        self.connections.fill_slots(&mut lists);
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;

    use super::*;

    #[derive(Debug, PartialEq)]
    enum Place {
        Served,
        Waiting,
        Gone,
    }
    use Place::*;

    fn connections(max_total: usize, max_per_address: usize) -> Arc<Connections> {
        Arc::new(Connections { max_total, max_per_address, lists: Mutex::default() })
    }

    fn connect(connections: &Arc<Connections>, host: u8) -> Ticket {
        connections.enqueue(IpAddr::from([192, 0, 2, host]).into())
    }

    fn place(ticket: &Ticket) -> Place {
        let lists = lock(&ticket.connections.lists);
        let is_in = |list: &[Arc<Activity>]| list.iter().any(|other| Arc::ptr_eq(other, &ticket.activity));
        match (is_in(&lists.served), is_in(&lists.waiting)) {
            (true, _) => Served,
            (_, true) => Waiting,
            _ => Gone,
        }
    }

    #[test]
    fn a_crowding_address_displaces_only_its_own_stalled_connection() {
        let connections = connections(9, 2);
        let [stranger, busy, stalled] = [9, 1, 1].map(|host| connect(&connections, host));
        stranger.activity.mark_stalled();
        busy.activity.enter(Phase::Working);
        stalled.activity.mark_stalled();
        let newcomer = connect(&connections, 1);
        assert_eq!([&stranger, &busy, &stalled, &newcomer].map(place), [Served, Served, Gone, Served]);
        assert_eq!(place(&connect(&connections, 1)), Waiting);
    }

    #[test]
    fn only_a_few_slots_change_hands_at_once() {
        let connections = connections(99, 10);
        let busy: Vec<_> = (0..10).map(|_| connect(&connections, 1)).collect();
        busy.iter().for_each(|ticket| ticket.activity.enter(Phase::Working));
        let count_ended = || busy.iter().filter(|ticket| ticket.end_turn_if_due(Instant::now() - TURN)).count();
        assert_eq!(count_ended(), 0);
        let waiting = connect(&connections, 1);
        assert_eq!(count_ended(), MAX_HANDOVERS);

        busy[9].activity.enter(Phase::Idle);
        busy[9].activity.mark_stalled();
        connections.advance_queue();
        assert_eq!([&busy[9], &waiting].map(place), [Served, Waiting]);
    }

    #[test]
    fn a_crowd_past_its_limit_shakes_hands_in_batches() {
        let connections = connections(999, 100);
        let first: Vec<_> = (0..100).map(|_| connect(&connections, 1)).collect();
        let rest: Vec<_> = (0..101).map(|_| connect(&connections, 1)).collect();
        assert!(first.iter().all(|ticket| place(ticket) == Served));
        drop(first);
        assert_eq!(rest.iter().filter(|ticket| place(ticket) == Served).count(), MAX_HANDSHAKES);
    }

    #[test]
    fn a_free_slot_goes_to_the_address_that_has_the_fewest() {
        let connections = connections(2, 2);
        let [first, second, crowd, stranger] = [1, 1, 1, 9].map(|host| connect(&connections, host));
        second.activity.enter(Phase::Idle);
        connections.advance_queue();
        assert_eq!([&second, &crowd, &stranger].map(place), [Served, Waiting, Waiting]);
        drop(first);
        assert_eq!([&crowd, &stranger].map(place), [Waiting, Served]);
    }

    #[test]
    fn a_full_queue_turns_away_the_oldest_of_the_largest_crowd() {
        let connections = connections(2, 2);
        let tickets = [1, 1, 1, 1, 9].map(|host| connect(&connections, host));
        assert_eq!(tickets.each_ref().map(place), [Served, Served, Gone, Waiting, Waiting]);
    }
}
