use super::arithmetic::Q;
use super::public_key::PUBLIC_KEY_LEN;
use super::*;

#[test]
fn thousands_of_seeded_exchanges_agree() {
    let mut digest = [0; 16];
    for round in 0..100u32 {
        let receiver = Receiver::new(&round.to_le_bytes());
        let own = receiver.public_key();
        for seed in (30 * round..).take(30).map(u32::to_le_bytes) {
            let sender = Sender::new(&seed);
            let public = PublicKey::from_bytes(sender.public_key().as_bytes()).unwrap();
            let (ciphertext, sent) = sender.encapsulate(&own, &seed);
            let (received, is_authentic) = receiver.decapsulate(&own, &public, &ciphertext);
            assert!(bool::from(is_authentic));
            assert_eq!(sent, received);
            digest = hash("test", &[&digest, &ciphertext, &sent]);
        }
    }
    assert_eq!(swoosh_base::hex::encode(&digest), "281c17f8a81ce867321d1b83c16434fd");
}

#[test]
fn an_altered_ciphertext_or_another_sender_fails_the_tag() {
    let receiver = Receiver::new(b"1");
    let sender = Sender::new(b"2");
    let forger = Sender::new(b"3");
    let own = receiver.public_key();
    let public = sender.public_key().clone();
    let is_accepted = |ciphertext| bool::from(receiver.decapsulate(&own, &public, &ciphertext).1);
    let (ciphertext, _) = sender.encapsulate(&own, b"4");
    assert!(is_accepted(ciphertext));
    for t in 0..8 * CIPHERTEXT_LEN {
        let mut altered = ciphertext;
        altered[t / 8] ^= 1 << (t % 8);
        assert!(!is_accepted(altered), "{t}");
    }
    // The forger hashes the right public keys, and lacks only the secret.
    assert!(!is_accepted(encapsulate(&own, &public, &forger.s, &own.vectors, b"4").0));
}

#[test]
fn public_keys_are_the_products_plus_noise_of_one() {
    let receiver = Receiver::new(b"1");
    let sender = Sender::new(b"2");
    let a = &*matrix::ROWS;
    let check = |public: &PublicKey, s: &[Vector], entry: &dyn Fn(usize, usize) -> i16| {
        let mut ones = 0;
        for (k, i) in (0..VECTORS).flat_map(|k| (0..N).map(move |i| (k, i))) {
            let product: i64 = (0..N).map(|t| i64::from(entry(i, t)) * i64::from(s[k][t])).sum();
            let noise = (i64::from(public.vectors[k][i]) - product).rem_euclid(Q.into());
            assert!((noise == 1 || noise == i64::from(Q) - 1) && s[k][i].abs() == 1);
            ones += usize::from(noise == 1);
        }
        assert!(ones.abs_diff(VECTORS * N / 2) < 250);
    };
    check(&receiver.public_key(), &receiver.s, &|i, t| a[i][t]);
    check(sender.public_key(), &sender.s, &|i, t| a[t][i]);
}

#[test]
fn psi_is_uniform_on_its_129_values() {
    let mut stream = stream("test", &[]);
    let mut counts = [0; 129];
    for _ in 0..129_000 {
        counts[(uniform_noise(&mut stream) + 64) as usize] += 1;
    }
    assert!(counts.iter().all(|count| (870..1130).contains(count)));
}

#[test]
fn an_entry_of_q_is_refused() {
    let mut bytes = vec![0; PUBLIC_KEY_LEN];
    for position in (0..VECTORS * N).filter(|position| position % 97 == 0 || position % N < 8 || position % N >= N - 8)
    {
        for (value, is_valid) in [(Q - 1, true), (Q, false)] {
            bytes.fill(0);
            (0..15)
                .for_each(|t| bytes[(15 * position + t) / 8] |= ((value >> t & 1) << ((15 * position + t) % 8)) as u8);
            assert_eq!(PublicKey::from_bytes(&bytes).is_some_and(|key| key.as_bytes() == bytes), is_valid);
        }
    }
    assert!(PublicKey::from_bytes(&[0; PUBLIC_KEY_LEN - 1]).is_none());
}
