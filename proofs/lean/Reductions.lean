/-!
The reductions for a key `Expand(stage, label, Hash(ciphertexts))`, where a key schedule makes
`stage` from the secrets of several KEMs. This file follows `Games.lean`.

Pick one KEM. Its secret reaches `stage` along a path of PRFs, each keyed by the one before. The hops
replace that secret by a random stand-in, then each PRF's output in turn, and last the key. They assume
nothing of the other KEMs but correctness.

A reduction receives no coin of its challenger: its arguments show that. Running time is not formalised;
each reduction runs the adversary once, and answers each query with at most one query of its own.
-/

/-- `n` KEMs and what makes one key of them, over byte strings `B`. -/
structure Combiner (B : Type) (n : Nat) where
  kems : Fin n → Kem B B
  /-- The last extracted secret, from the KEMs' secrets. -/
  stage : (Fin n → B) → B
  expand : Prf B
  label : B
  /-- The hash of the joined ciphertexts. By `concat_injective`, joining them adds no collision. -/
  hash : (Fin n → B) → B

structure Coins (B : Type) (n : Nat) where
  /-- Each KEM's. -/
  (generate encapsulate : Fin n → B)
  /-- Random stand-ins for a KEM's secret, at 0, and for the output of each step of its path. -/
  standIn : Nat → B
  /-- The random key, and the adversary's own coins. -/
  (key adversary : B)

/-- From its coins, the public keys, the ciphertexts and a key, it goes on to ask for other ciphertexts' keys. -/
abbrev Adversary (B : Type) (n : Nat) := B → (Fin n → B) → (Fin n → B) → B → Program (Fin n → B) (Option B)

/-- A value for every KEM but the `i`th. -/
abbrev Others {n : Nat} (i : Fin n) (T : Type) := (j : Fin n) → j ≠ i → T

/-- One PRF on the path of the `i`th secret. Its input comes from the other secrets. -/
structure Step (B : Type) {n : Nat} (i : Fin n) where
  prf : Prf B
  input : Others i B → B × B

/-- What every reduction sets up for the adversary. -/
structure Simulation (B : Type) {n : Nat} (i : Fin n) where
  challenge : Fin n → B
  /-- Decapsulates all ciphertexts but the `i`th. -/
  others : (Fin n → B) → Others i B
  adversary : B → Program (Fin n → B) (Option B)
  randomKey : B

section
variable {B : Type} {n : Nat} {i : Fin n}

def follow (path : List (Step B i)) (others : Others i B) (secret : B) : B :=
  path.foldl (fun key step => step.prf key (step.input others)) secret

def Combiner.key (H : Combiner B n) (stage : B) (c : Fin n → B) : B := H.expand stage (H.label, H.hash c)

def Combiner.run (H : Combiner B n) (ω : Coins B n) (j : Fin n) : Run B B :=
  (H.kems j).run (ω.generate j) (ω.encapsulate j)

/-- The KEMs' runs together, as the run of one KEM. -/
def Combiner.combined (H : Combiner B n) (ω : Coins B n) : Run (Fin n → B) B where
  publicKey j := (H.run ω j).publicKey
  ciphertext j := (H.run ω j).ciphertext
  secret := H.key (H.stage fun j => (H.run ω j).secret) fun j => (H.run ω j).ciphertext
  decapsulate c := H.key (H.stage fun j => (H.run ω j).decapsulate (c j)) c

/-- Runs the other KEMs itself, and knows only the public key and the ciphertext of the `i`th. -/
def simulate (A : Adversary B n) (own : Others i (Run B B)) (coins randomKey pk ct : B) : Simulation B i :=
  let challenge j := if h : j = i then ct else (own j h).ciphertext
  { challenge, randomKey
    others := fun c j h => (own j h).decapsulate (c j)
    adversary := A coins (fun j => if h : j = i then pk else (own j h).publicKey) challenge }

variable [DecidableEq B]

instance : DecidableEq (Fin n → B) := fun a b => decidable_of_iff (∀ j, a j = b j) funext_iff.symm

/-- At some place on the path, the value for each ciphertext that has parted from the challenge before that
place. The rest share the challenge's value there, and get `none`. -/
abbrev Parted (B : Type) (n : Nat) := (Fin n → B) → Option B

namespace Simulation
variable (S : Simulation B i) (H : Combiner B n) (parted : Parted B n)

/-- Decapsulates from some place on, where the challenge's value is `secret` and `rest` is still to come. -/
def oracle (secret : B) (rest : List (Step B i)) : (Fin n → B) → Option B :=
  refuse S.challenge fun c => H.key (follow rest (S.others c) ((parted c).getD secret)) c

/-- Runs the adversary with that oracle. It is shown the key that follows from `secret`, or the random key. -/
def play (secret : B) (rest : List (Step B i)) (shown : Bool) : Bool :=
  let key := if shown then H.key (follow rest (S.others S.challenge) secret) S.challenge else S.randomKey
  (S.adversary key).run (S.oracle H parted secret rest)

/-- Moves `parted` one step on, with an oracle for that step's PRF under the challenge's value. -/
def advance (step : Step B i) (oracle : B × B → Option B) : Parted B n := fun c =>
  match parted c with
  | some key => step.prf key (step.input (S.others c))
  | none => oracle (step.input (S.others c))

/-- Attacks the PRF of one step. -/
def stepReduction (step : Step B i) (rest : List (Step B i)) (shown : Bool) : PrfAdversary B where
  point := step.input (S.others S.challenge)
  guess secret oracle := S.play H (S.advance parted step oracle) secret rest shown

/-- Attacks `Expand` at the hash of the challenge. Its oracle answers for a ciphertext that is mauled into
another with the same stage, unless the hashes collide: this is the hop that needs the ciphertexts hashed in. -/
def expandReduction : PrfAdversary B where
  point := (H.label, H.hash S.challenge)
  guess key oracle := (S.adversary key).run <| refuse S.challenge fun c =>
    match parted c with
    | some stage => H.key stage c
    | none => (oracle (H.label, H.hash c)).getD key

/-- Attacks the hash. It offers the challenge and a query that the adversary has made. -/
def collisionFinder (stage : B) : Option ((Fin n → B) × (Fin n → B)) :=
  (((S.adversary S.randomKey).queries (S.oracle H parted stage [])).map (·, S.challenge)).find? (collides H.hash)

end Simulation

variable (H : Combiner B n) (A : Adversary B n)

/-- Attacks the `i`th KEM. -/
def kemReduction (path : List (Step B i)) (own : Others i (Run B B)) (coins randomKey : B) (shown : Bool) :
    KemAdversary B B :=
  fun pk ct secret oracle => (simulate A own coins randomKey pk ct).play H (fun c => oracle (c i)) secret path shown

/-- IND-CCA of the combined key. -/
def combinerGame (ω : Coins B n) : Bool → Bool :=
  ccaGame (H.combined ω) (fun pk c key => (A ω.adversary pk c key).run) ω.key

def kemGame (path : List (Step B i)) (shown : Bool) (ω : Coins B n) : Bool → Bool :=
  ccaGame (H.run ω i) (kemReduction H A path (fun j _ => H.run ω j) ω.adversary ω.key shown) (ω.standIn 0)

def simulation (i : Fin n) (ω : Coins B n) : Simulation B i :=
  simulate A (fun j _ => H.run ω j) ω.adversary ω.key (H.run ω i).publicKey (H.run ω i).ciphertext

/-- `Parted` after the steps `done`, the latest first. It reads only the stand-ins below `done.length`. -/
def partedAfter (ω : Coins B n) : List (Step B i) → Parted B n
  | [] => fun c => refuse (H.run ω i).ciphertext (H.run ω i).decapsulate (c i)
  | step :: done =>
    let S := simulation H A i ω
    S.advance (partedAfter ω done) step (refuse (step.input (S.others S.challenge)) (step.prf (ω.standIn done.length)))

def stepGame (done : List (Step B i)) (step : Step B i) (rest : List (Step B i)) (shown : Bool) (ω : Coins B n) :
    Bool → Bool :=
  prfGame step.prf ((simulation H A i ω).stepReduction H (partedAfter H A ω done) step rest shown)
    (ω.standIn done.length) (ω.standIn (done.length + 1))

def expandGame (done : List (Step B i)) (ω : Coins B n) : Bool → Bool :=
  prfGame H.expand ((simulation H A i ω).expandReduction H (partedAfter H A ω done)) (ω.standIn done.length) ω.key

def collisionGame (done : List (Step B i)) (ω : Coins B n) : Bool :=
  ((simulation H A i ω).collisionFinder H (partedAfter H A ω done) (ω.standIn done.length)).any (collides H.hash)

variable (D : List (Coins B n))

/-- A hop is made twice: on the way from the real game, and on the way back to the random one. -/
def bothWays (game : Bool → Coins B n → Bool → Bool) : Rat := advantage D (game true) + advantage D (game false)

def stepAdvantages (done : List (Step B i)) : List (Step B i) → Rat
  | [] => 0
  | step :: rest => bothWays D (stepGame H A done step rest) + stepAdvantages (step :: done) rest

/-- Two advantages against the `i`th KEM, two against each PRF on its path, and one against `Expand`. -/
def advantages (path : List (Step B i)) : Rat :=
  bothWays D (kemGame H A path) + stepAdvantages H A D [] path + advantage D (expandGame H A path.reverse)

/-- Those, and the probability that the finder outputs a collision of the hash. -/
def bound (path : List (Step B i)) : Rat := advantages H A D path + Pr D (collisionGame H A path.reverse)

/-- The game in which the value after the steps `done` is a stand-in. -/
private def hybrid (done rest : List (Step B i)) (ω : Coins B n) : Bool → Bool :=
  (simulation H A i ω).play H (partedAfter H A ω done) (ω.standIn done.length) rest

omit [DecidableEq B] in
private theorem hop {before after : Coins B n → Bool → Bool} {game : Bool → Coins B n → Bool → Bool}
    (real : ∀ ω b, before ω b = game b ω true) (random : ∀ ω b, after ω b = game b ω false) :
    advantage D before ≤ bothWays D game + advantage D after := by
  simp only [bothWays, advantage, real, random]
  have chain (a b c d : Rat) : distance a d ≤ distance a b + distance d c + distance b c := by
    have := triangle a b d; have := triangle b c d; have := distance_comm c d
    grind
  exact chain ..

private theorem kem_hop (path : List (Step B i)) (leads : ∀ k, H.stage k = follow path (fun j _ => k j) (k i)) :
    advantage D (combinerGame H A) ≤ bothWays D (kemGame H A path) + advantage D (hybrid H A [] path) := by
  refine hop D (fun ω b => ?_) (fun _ _ => rfl)
  have correct (j) : (H.run ω j).decapsulate (H.run ω j).ciphertext = (H.run ω j).secret := (H.kems j).correct ..
  have same (f : Fin n → B) (j) : (if _ : j = i then f i else f j) = f j := by grind
  have decapsulated (c) : (refuse (H.run ω i).ciphertext (H.run ω i).decapsulate c).getD (H.run ω i).secret =
      (H.run ω i).decapsulate c := by grind [refuse]
  simp only [combinerGame, kemGame, ccaGame, kemReduction, simulate, Simulation.play, Simulation.oracle,
    Combiner.combined, leads, same fun j => (H.run ω j).ciphertext, same fun j => (H.run ω j).publicKey,
    correct, decapsulated, if_true]

private theorem step_hop (done : List (Step B i)) (step : Step B i) (rest : List (Step B i)) :
    advantage D (hybrid H A done (step :: rest)) ≤
      bothWays D (stepGame H A done step rest) + advantage D (hybrid H A (step :: done) rest) := by
  refine hop D (fun ω b => ?_) (fun _ _ => rfl)
  simp only [hybrid, stepGame, prfGame, Simulation.stepReduction, Simulation.play, Simulation.oracle, follow,
    List.foldl_cons, if_true]
  congr 2
  funext c
  congr 2
  grind [Simulation.advance, refuse]

private theorem step_hops (done rest : List (Step B i)) :
    advantage D (hybrid H A done rest) ≤
      stepAdvantages H A D done rest + advantage D (hybrid H A (rest.reverse ++ done) []) := by
  induction rest generalizing done with
  | nil => simp [stepAdvantages, Rat.zero_add]
  | cons step rest later =>
    have := step_hop H A D done step rest
    have := later (step :: done)
    simp only [stepAdvantages, List.reverse_cons, List.append_assoc, List.singleton_append]
    grind

private theorem any_find {T : Type} (l : List T) (p : T → Bool) : (l.find? p).any p = l.any p := by
  induction l <;> grind

/-- With the real key the reduction is exact. With the random key it is exact until a query collides. -/
private theorem expand_hop (done : List (Step B i)) :
    advantage D (hybrid H A done []) ≤ advantage D (expandGame H A done) + Pr D (collisionGame H A done) := by
  have real (ω) : hybrid H A done [] ω true = expandGame H A done ω true := by
    simp only [hybrid, expandGame, prfGame, Simulation.expandReduction, Simulation.play, Simulation.oracle, follow,
      List.foldl_nil, Combiner.key, if_true]
    congr 2
    funext c
    grind [refuse]
  have random (ω) (fine : collisionGame H A done ω = false) :
      expandGame H A done ω false = hybrid H A done [] ω false := by
    refine (run_congr _ fun c asked => ?_).symm
    have apart : collides H.hash (c, (simulation H A i ω).challenge) = false := by
      simp only [collisionGame, Simulation.collisionFinder, any_find, List.any_map, List.any_eq_false] at fine
      exact Bool.eq_false_iff.2 (fine c asked)
    simp only [Simulation.oracle, Simulation.expandReduction, follow, List.foldl_nil, Combiner.key]
    grind [refuse, collides]
  have := difference D random
  have := triangle (Pr D (expandGame H A done · true)) (Pr D (expandGame H A done · false))
    (Pr D (hybrid H A done [] · false))
  simp only [advantage, real]
  grind

private theorem secure_along (path : List (Step B i)) (leads : ∀ k, H.stage k = follow path (fun j _ => k j) (k i)) :
    advantage D (combinerGame H A) ≤ bound H A D path := by
  have := kem_hop H A D path leads
  have := step_hops H A D [] path
  have := expand_hop H A D path.reverse
  simp only [bound, advantages, List.append_nil] at *
  grind

end
