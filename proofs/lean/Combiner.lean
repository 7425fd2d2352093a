/-!
The dual-PRF combiner `K = PRF(dPRF(k1, k2), c1 || c2)` of Bindel et al., by game hopping, and
Giron et al.'s Theorem 1 on two combiners in sequence.

A game is a function of its coins. `Pr` gives the probability of an event over all coins, and the
theorems hold for every `Pr`, since each hop is an equality of games, coin for coin. Where the coins
are uniform and independent, each advantage below is the usual one. A reduction receives no coin of
its challenger: its arguments show that. Running time is not formalised; each reduction runs the
adversary once, and answers each query with at most one query of its own.
-/

/-- A perfectly correct KEM: coins `R`, public and private keys `P` and `S`, ciphertexts `C`,
secrets `K`. -/
structure Kem (R P S C K : Type) where
  generate : R → P × S
  encapsulate : P → R → C × K
  decapsulate : S → C → K
  correct : ∀ g e,
    decapsulate (generate g).2 (encapsulate (generate g).1 e).1 = (encapsulate (generate g).1 e).2

/-- An oracle for `f` that refuses the challenge. -/
def refuse {X Y : Type} [DecidableEq X] (challenge : X) (f : X → Y) (x : X) : Option Y :=
  if x = challenge then none else some (f x)

/-- Sees a public key, a ciphertext, a secret that may be random, and a decapsulation oracle. -/
abbrev KemAdversary (P C K : Type) := P → C → K → (C → Option K) → Bool

/-- IND-CCA, with coins `g` and `e` and the random secret `u`. -/
def ccaGame {R P S C K : Type} [DecidableEq C] (kem : Kem R P S C K) (A : KemAdversary P C K)
    (g e : R) (u : K) (real : Bool) : Bool :=
  let keys := kem.generate g
  let sent := kem.encapsulate keys.1 e
  A keys.1 sent.1 (if real then sent.2 else u) (refuse sent.1 (kem.decapsulate keys.2))

/-- Names a point, then sees a value there that may be random, and an oracle for all other points. -/
structure PrfAdversary (X Y : Type) where
  point : X
  guess : Y → (X → Option Y) → Bool

/-- Pseudorandomness at one chosen point. Every PRF has it, with at most twice its advantage. -/
def prfGame {K X Y : Type} [DecidableEq X] (f : K → X → Y) (A : PrfAdversary X Y)
    (key : K) (u : Y) (real : Bool) : Bool :=
  A.guess (if real then f key A.point else u) (refuse A.point (f key))

def distance (a b : Rat) : Rat := if a ≤ b then b - a else a - b

/-- How well a game's adversary tells real from random. -/
def advantage {Ω : Type} (Pr : (Ω → Bool) → Rat) (game : Ω → Bool → Bool) : Rat :=
  distance (Pr fun ω => game ω true) (Pr fun ω => game ω false)

private theorem triangle (a b c : Rat) : distance a c ≤ distance a b + distance b c := by
  unfold distance; grind

private theorem distance_comm (a b : Rat) : distance a b = distance b a := by
  unfold distance; grind

/-- Two KEMs, the dual PRF (`HKDF-Extract`) and the PRF (`Derive-Secret`), over byte strings `B`. -/
structure Combiner (B : Type) where
  first : Kem B B B B B
  second : Kem B B B B B
  dualPrf : B → B → B
  prf : B → B × B → B

/-- The coins of every game about a combiner. -/
structure Coins (B : Type) where
  /-- Key generation and encapsulation, in each KEM. -/
  (g1 e1 g2 e2 : B)
  /-- Random stand-ins for a component's secret, the dual PRF's output and the combined key. -/
  (secret middle key : B)
  /-- The adversary's own. -/
  adversary : B

namespace Combiner
variable {B : Type} (H : Combiner B)

def kem : Kem (B × B) (B × B) (B × B) (B × B) B where
  generate g :=
    (((H.first.generate g.1).1, (H.second.generate g.2).1),
      ((H.first.generate g.1).2, (H.second.generate g.2).2))
  encapsulate pk e :=
    let a := H.first.encapsulate pk.1 e.1
    let b := H.second.encapsulate pk.2 e.2
    ((a.1, b.1), H.prf (H.dualPrf a.2 b.2) (a.1, b.1))
  decapsulate sk c :=
    H.prf (H.dualPrf (H.first.decapsulate sk.1 c.1) (H.second.decapsulate sk.2 c.2)) c
  correct g e := by simp [H.first.correct, H.second.correct]

/-- The same combiner with its components' places exchanged. Its dual PRF is keyed by the other
argument. -/
def swap : Combiner B :=
  ⟨H.second, H.first, fun a b => H.dualPrf b a, fun k c => H.prf k c.swap⟩

end Combiner

abbrev Adversary (B : Type) := KemAdversary (B × B) (B × B) B

def Adversary.swap {B : Type} (A : Adversary B) : Adversary B :=
  fun pk c key oracle => A pk.swap c.swap key (fun c => oracle c.swap)

def Coins.swap {B : Type} (ω : Coins B) : Coins B :=
  { ω with g1 := ω.g2, e1 := ω.e2, g2 := ω.g1, e2 := ω.e1 }

/-- One honest use of a KEM, as a reduction simulates it for itself. -/
structure Run (B : Type) where
  (publicKey ciphertext secret : B)
  decapsulate : B → B

def Kem.run {B : Type} (kem : Kem B B B B B) (g e : B) : Run B :=
  let keys := kem.generate g
  ⟨keys.1, (kem.encapsulate keys.1 e).1, (kem.encapsulate keys.1 e).2, kem.decapsulate keys.2⟩

section Reductions
variable {B : Type} [DecidableEq B] (H : Combiner B)

/-- Attacks the first KEM. It shows `A` the combined key if `real`, else `u`. -/
def kemReduction (A : Adversary B) (two : Run B) (u : B) (real : Bool) : KemAdversary B B B :=
  fun pk c1 k1 oracle =>
    let challenge := (c1, two.ciphertext)
    A (pk, two.publicKey) challenge
      (if real then H.prf (H.dualPrf k1 two.secret) challenge else u)
      (refuse challenge fun c => H.prf (H.dualPrf ((oracle c.1).getD k1) (two.decapsulate c.2)) c)

/-- Attacks the dual PRF, keyed by its first argument, at the second KEM's secret. -/
def dualPrfReduction (A : Adversary B) (one two : Run B) (u : B) (real : Bool) :
    PrfAdversary B B where
  point := two.secret
  guess middle oracle :=
    let challenge := (one.ciphertext, two.ciphertext)
    A (one.publicKey, two.publicKey) challenge (if real then H.prf middle challenge else u)
      (refuse challenge fun c =>
        let k2 := two.decapsulate c.2
        H.prf (if c.1 = one.ciphertext then (oracle k2).getD middle
          else H.dualPrf (one.decapsulate c.1) k2) c)

/-- Attacks the PRF at the two ciphertexts. Its oracle answers when `A` mauls the second ciphertext
into another with the same secret: this is the step that needs the ciphertexts in the PRF. -/
def prfReduction (A : Adversary B) (one two : Run B) (k1 : B) : PrfAdversary (B × B) B where
  point := (one.ciphertext, two.ciphertext)
  guess key oracle :=
    A (one.publicKey, two.publicKey) (one.ciphertext, two.ciphertext) key fun c =>
      let k2 := two.decapsulate c.2
      if c.1 = one.ciphertext ∧ k2 = two.secret then oracle c
      else some (H.prf (H.dualPrf (if c.1 = one.ciphertext then k1 else one.decapsulate c.1) k2) c)

variable (A : B → Adversary B)

def combinerGame (ω : Coins B) : Bool → Bool :=
  ccaGame H.kem (A ω.adversary) (ω.g1, ω.g2) (ω.e1, ω.e2) ω.key

def kemGame (shown : Bool) (ω : Coins B) : Bool → Bool :=
  ccaGame H.first (kemReduction H (A ω.adversary) (H.second.run ω.g2 ω.e2) ω.key shown)
    ω.g1 ω.e1 ω.secret

def dualPrfGame (shown : Bool) (ω : Coins B) : Bool → Bool :=
  prfGame H.dualPrf
    (dualPrfReduction H (A ω.adversary) (H.first.run ω.g1 ω.e1) (H.second.run ω.g2 ω.e2) ω.key shown)
    ω.secret ω.middle

def outerPrfGame (ω : Coins B) : Bool → Bool :=
  prfGame H.prf
    (prfReduction H (A ω.adversary) (H.first.run ω.g1 ω.e1) (H.second.run ω.g2 ω.e2) ω.secret)
    ω.middle ω.key

private theorem hop_to_kem (b : Bool) (ω : Coins B) :
    combinerGame H A ω b = kemGame H A b ω true := by
  simp only [combinerGame, kemGame, ccaGame, kemReduction, Combiner.kem, Kem.run, if_true]
  congr 2
  funext c
  have := H.first.correct ω.g1 ω.e1
  grind [refuse]

private theorem hop_to_dual_prf (b : Bool) (ω : Coins B) :
    kemGame H A b ω false = dualPrfGame H A b ω true := by
  simp only [kemGame, dualPrfGame, ccaGame, prfGame, kemReduction, dualPrfReduction, Kem.run,
    if_true, Bool.false_eq_true, if_false]
  congr 2
  funext c
  grind [refuse]

private theorem hop_to_prf (b : Bool) (ω : Coins B) :
    dualPrfGame H A b ω false = outerPrfGame H A ω b := by
  simp only [dualPrfGame, outerPrfGame, prfGame, dualPrfReduction, prfReduction, Kem.run,
    Bool.false_eq_true, if_false]
  congr 1
  funext ⟨c1, c2⟩
  have := H.second.correct ω.g2 ω.e2
  grind [refuse]

variable (Pr : (Coins B → Bool) → Rat)

/-- The IND-CCA advantage against the first KEM, once on the way from the real game, once back. -/
def kemAdvantage : Rat := advantage Pr (kemGame H A true) + advantage Pr (kemGame H A false)

/-- Likewise against the dual PRF. -/
def dualPrfAdvantage : Rat :=
  advantage Pr (dualPrfGame H A true) + advantage Pr (dualPrfGame H A false)

def prfAdvantage : Rat := advantage Pr (outerPrfGame H A)

/-- The bound that rests on the first KEM. It assumes nothing of the second but correctness. -/
def bound : Rat := kemAdvantage H A Pr + dualPrfAdvantage H A Pr + prfAdvantage H A Pr

theorem combiner_secure_if_first_is : advantage Pr (combinerGame H A) ≤ bound H A Pr := by
  simp only [bound, kemAdvantage, dualPrfAdvantage, prfAdvantage, advantage,
    hop_to_kem, hop_to_dual_prf, hop_to_prf]
  have chain (a b c d e f : Rat) : distance a f ≤
      distance a b + distance f e + (distance b c + distance e d) + distance c d := by
    have := triangle a b f; have := triangle b c f; have := triangle c d f
    have := triangle d e f; have := distance_comm d e; have := distance_comm e f
    grind
  exact chain ..

private theorem swap_game (ω : Coins B) (b : Bool) :
    combinerGame H.swap (fun r => (A r).swap) ω.swap b = combinerGame H A ω b := by
  simp only [combinerGame, ccaGame, Combiner.kem, Combiner.swap, Adversary.swap, Coins.swap,
    Prod.swap]
  congr 1
  funext ⟨c1, c2⟩
  grind [refuse]

theorem combiner_secure_if_second_is :
    advantage Pr (combinerGame H A) ≤
      bound H.swap (fun r => (A r).swap) (fun event => Pr fun ω => event ω.swap) := by
  simpa only [advantage, swap_game] using
    combiner_secure_if_first_is H.swap (fun r => (A r).swap) fun event => Pr fun ω => event ω.swap

end Reductions

section Sequence
variable {B : Type} [DecidableEq B]

/-- Sees both combiners' keys, ciphertexts and oracles, and both secrets: the ephemeral first. -/
abbrev SequenceAdversary (B : Type) := B × B → B × B → B → (B × B → Option B) → Adversary B

/-- The static combiner is salted by the stage before it, and so depends on that stage's secret. -/
def sequenceGame (ephemeral : Combiner B) (static : B → Combiner B) (A : B → SequenceAdversary B)
    (ω : Coins B × Coins B) (real : Bool) : Bool :=
  combinerGame ephemeral
    (fun r pk c salt oracle => combinerGame (static salt) (fun _ => A r pk c salt oracle) ω.2 real)
    ω.1 real

/-- Attacks the ephemeral combiner, and runs the static one honestly from its own coins. -/
def ephemeralReduction (static : B → Combiner B) (A : B → SequenceAdversary B) (own : Coins B) :
    B → Adversary B :=
  fun r pk c salt oracle => combinerGame (static salt) (fun _ => A r pk c salt oracle) own true

/-- Attacks the static combiner, and runs the ephemeral one from its own coins, with a random
secret. -/
def staticReduction (ephemeral : Combiner B) (A : B → SequenceAdversary B) (own : Coins B) :
    B → Adversary B :=
  fun _ pk' c' key' oracle' =>
    combinerGame ephemeral (fun r pk c salt oracle => A r pk c salt oracle pk' c' key' oracle')
      own false

/-- Giron et al., Theorem 1. -/
theorem combiners_in_sequence (ephemeral : Combiner B) (static : B → Combiner B)
    (A : B → SequenceAdversary B) (Pr : (Coins B × Coins B → Bool) → Rat) :
    advantage Pr (sequenceGame ephemeral static A) ≤
      advantage Pr (fun ω => combinerGame ephemeral (ephemeralReduction static A ω.2) ω.1) +
      advantage Pr (fun ω => combinerGame (static ω.1.key) (staticReduction ephemeral A ω.1) ω.2) :=
  triangle _ (Pr fun ω => combinerGame ephemeral (ephemeralReduction static A ω.2) ω.1 false) _

end Sequence

/-- The games can be won. Let the PRF ignore the ciphertexts, and the second KEM ignore its own. An
adversary that alters the second ciphertext then learns the real key, whatever the first KEM is. -/
theorem combiner_needs_the_ciphertexts (H : Combiner Nat)
    (blind : ∀ k c c', H.prf k c = H.prf k c')
    (malleable : ∀ sk c, H.second.decapsulate sk (c + 1) = H.second.decapsulate sk c)
    (ω : Coins Nat) :
    let A : Nat → Adversary Nat := fun _ _ c key oracle => oracle (c.1, c.2 + 1) == some key
    let realKey := (H.kem.encapsulate (H.kem.generate (ω.g1, ω.g2)).1 (ω.e1, ω.e2)).2
    combinerGame H A ω true = true ∧ (combinerGame H A ω false = true → realKey = ω.key) := by
  have := blind (c' := (0, 0))
  simp only [combinerGame, ccaGame, Combiner.kem, refuse, malleable, H.first.correct,
    H.second.correct]
  grind
