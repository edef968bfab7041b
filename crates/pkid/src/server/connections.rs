//! The limits on open connections. Reaching one displaces a laggard, so that stalling cannot lock anybody out.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};

use super::{Activity, Phase};
use crate::config::Limits;
use crate::lock;

/// What one client is taken to control: an IPv4 address or an IPv6 /64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address(IpAddr);

/// There are a few hundred, and scanning them costs far less than a handshake.
#[derive(Default)]
pub(super) struct Connections(Mutex<Vec<Arc<Activity>>>);

/// One connection's place, until it is dropped.
pub(super) struct Seat {
    connections: Arc<Connections>,
    pub(super) activity: Arc<Activity>,
}

impl Connections {
    /// Fails only if the daemon is at work for every connection that could make room.
    pub(super) fn admit(self: &Arc<Self>, address: Address, limits: &Limits) -> Option<Seat> {
        let mut open = lock(&self.0);
        let is_crowding =
            open.iter().filter(|other| other.address == address).count() >= limits.max_connections_per_address.get();
        if is_crowding || open.len() >= limits.max_connections.get() {
            let rivals = open.iter().enumerate().filter(|(_, other)| !is_crowding || other.address == address);
            let claims = rivals.filter_map(|(position, other)| match other.phase() {
                (Phase::Working, _) => None,
                (phase, since) => Some((matches!(phase, Phase::Receiving | Phase::Sending), since, position)),
            });
            let (_, _, weakest) = claims.min()?;
            open.swap_remove(weakest).displace();
        }
        let activity = Arc::new(Activity::new(address));
        open.push(activity.clone());
        Some(Seat { connections: self.clone(), activity })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        lock(&self.connections.0).retain(|other| !Arc::ptr_eq(other, &self.activity));
    }
}

impl From<IpAddr> for Address {
    fn from(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        text.parse::<IpAddr>().unwrap().into()
    }

    #[test]
    fn a_subnet_is_one_address() {
        assert_eq!(address("2001:db8::1"), address("2001:db8::ffff:2"));
        assert_ne!(address("2001:db8::1"), address("2001:db8:0:1::1"));
        assert_eq!(address("::ffff:192.0.2.1"), address("192.0.2.1"));
    }

    #[test]
    fn a_crowding_address_displaces_its_own_laggard() {
        let limits = Limits { max_connections_per_address: 2.try_into().unwrap(), ..Limits::default() };
        let connections = Arc::new(Connections::default());
        let admit = |text| connections.admit(address(text), &limits);
        let is_open = |seat: &Seat| lock(&connections.0).iter().any(|other| Arc::ptr_eq(other, &seat.activity));

        let [stranger, busy, stalled] = ["192.0.2.9", "192.0.2.1", "192.0.2.1"].map(|text| admit(text).unwrap());
        busy.activity.enter(Phase::Working);
        let newcomer = admit("192.0.2.1").unwrap();
        assert_eq!([&stranger, &busy, &stalled, &newcomer].map(is_open), [true, true, false, true]);
        newcomer.activity.enter(Phase::Working);
        assert!(admit("192.0.2.1").is_none());
    }
}
