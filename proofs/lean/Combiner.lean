/-!
The dual-PRF combiner of Bindel et al. as the key schedule has it, alone and twice in sequence.
This file follows `Games.lean` and `Reductions.lean`, which defines `bound`.
-/

/-- The key schedule's functions and constants, over byte strings `B`. -/
structure Schedule (B : Type) where
  /-- `HKDF-Extract(salt, k1 || k2)`. -/
  extract : (salt k1 k2 : B) → B
  /-- `HKDF-Expand-Label`. -/
  expand : Prf B
  /-- The first stage's salt, and the label of the key. -/
  (salt label : B)
  /-- The label "derived" and the hash of no messages, which make the next stage's salt. -/
  derived : B × B

namespace Schedule
variable {B : Type} (S : Schedule B)

/-- `Extract` as a PRF keyed by the first secret, by the second, and by the salt. -/
def byFirst : Prf B := fun k1 (salt, k2) => S.extract salt k1 k2
def bySecond : Prf B := fun k2 (salt, k1) => S.extract salt k1 k2
def bySalt : Prf B := fun salt (k1, k2) => S.extract salt k1 k2

/-- `kemlab_spec::hybrid::combine`. -/
def combiner (kems : Fin 2 → Kem B B) (hash : (Fin 2 → B) → B) : Combiner B 2 :=
  { kems, hash, expand := S.expand, label := S.label, stage := fun k => S.extract S.salt (k 0) (k 1) }

def firstPath : List (Step B (0 : Fin 2)) := [⟨S.byFirst, fun k => (S.salt, k 1 (by decide))⟩]
def secondPath : List (Step B (1 : Fin 2)) := [⟨S.bySecond, fun k => (S.salt, k 0 (by decide))⟩]

/-- The salt that a stage with these two secrets hands on. -/
def nextSalt (k1 k2 : B) : B := S.expand (S.extract S.salt k1 k2) S.derived

/-- A key of the Authenticated Handshake Secret in `kemlab_spec::schedule::kemtls`. KEMs 0 and 1 are the
ephemeral hybrid, and 2 and 3 the server's. As there, no ciphertext enters before the last `Expand`. -/
def sequence (kems : Fin 4 → Kem B B) (hash : (Fin 4 → B) → B) : Combiner B 4 :=
  { kems, hash, expand := S.expand, label := S.label
    stage := fun k => S.extract (S.nextSalt (k 0) (k 1)) (k 2) (k 3) }

/-- An ephemeral secret passes through three PRFs on its way to the second stage, a static one through one. -/
def sequencePath : (i : Fin 4) → List (Step B i)
  | 0 => [⟨S.byFirst, fun k => (S.salt, k 1 (by decide))⟩, ⟨S.expand, fun _ => S.derived⟩,
          ⟨S.bySalt, fun k => (k 2 (by decide), k 3 (by decide))⟩]
  | 1 => [⟨S.bySecond, fun k => (S.salt, k 0 (by decide))⟩, ⟨S.expand, fun _ => S.derived⟩,
          ⟨S.bySalt, fun k => (k 2 (by decide), k 3 (by decide))⟩]
  | 2 => [⟨S.byFirst, fun k => (S.nextSalt (k 0 (by decide)) (k 1 (by decide)), k 3 (by decide))⟩]
  | 3 => [⟨S.bySecond, fun k => (S.nextSalt (k 0 (by decide)) (k 1 (by decide)), k 2 (by decide))⟩]

end Schedule

section
variable {B : Type} [DecidableEq B] (S : Schedule B)

theorem combiner_secure_if_first_is (kems hash A D) :
    advantage D (combinerGame (S.combiner kems hash) A) ≤ bound (S.combiner kems hash) A D S.firstPath :=
  secure_along _ A D _ fun _ => rfl

theorem combiner_secure_if_second_is (kems hash A D) :
    advantage D (combinerGame (S.combiner kems hash) A) ≤ bound (S.combiner kems hash) A D S.secondPath :=
  secure_along _ A D _ fun _ => rfl

/-- Any one of the four KEMs is enough. -/
theorem combiners_in_sequence (kems hash A D) (i : Fin 4) :
    advantage D (combinerGame (S.sequence kems hash) A) ≤ bound (S.sequence kems hash) A D (S.sequencePath i) :=
  secure_along _ A D _ fun _ => match i with | 0 | 1 | 2 | 3 => rfl

/-- The adversary always knows the real key, and errs only if the random key happens to equal it. -/
def Wins {n : Nat} (H : Combiner B n) (A : Adversary B n) : Prop :=
  ∀ ω, combinerGame H A ω true = true ∧ (combinerGame H A ω false = true → (H.combined ω).secret = ω.key)

/-- Alters the second ciphertext, asks for the key of the result, and compares. -/
def mauler (maul : B → B) : Adversary B 2 := fun _ _ c key =>
  .ask (fun j => if j = 1 then maul (c j) else c j) fun answer => .guess (answer = some key)

/-- Let `Expand` ignore its context, and the second KEM be malleable. Then the first protects nothing. -/
theorem combiner_needs_the_ciphertexts (kems hash) (maul : B → B) (alters : ∀ c, maul c ≠ c)
    (malleable : ∀ sk c, (kems 1).decapsulate sk (maul c) = (kems 1).decapsulate sk c)
    (blind : ∀ k label c c', S.expand k (label, c) = S.expand k (label, c')) :
    Wins (S.combiner kems hash) (mauler maul) := by
  intro ω
  have altered (c : Fin 2 → B) : (fun j => if j = 1 then maul (c j) else c j) ≠ c :=
    fun same => alters (c 1) (congrFun same 1)
  have := blind (c' := S.label)
  simp only [combinerGame, ccaGame, mauler, Program.run, refuse, if_neg (altered _)]
  simp [Combiner.combined, Combiner.key, Combiner.run, Schedule.combiner, Kem.run, malleable, Kem.correct, this]

/-- Let `Extract` ignore its salt, and both static KEMs be broken. Then the ephemeral ones protect nothing. -/
theorem sequence_needs_the_salt (kems : Fin 4 → Kem B B) (hash) (crack : Fin 4 → B → B → B)
    (broken : ∀ j, 2 ≤ j → ∀ g e,
      let run := (kems j).run g e
      crack j run.publicKey run.ciphertext = run.secret)
    (unsalted : ∀ salt k1 k2, S.extract salt k1 k2 = S.extract S.salt k1 k2) :
    Wins (S.sequence kems hash) fun _ pk c key =>
      .guess (S.expand (S.extract S.salt (crack 2 (pk 2) (c 2)) (crack 3 (pk 3) (c 3))) (S.label, hash c) = key) := by
  intro ω
  simp [combinerGame, ccaGame, Program.run, Combiner.combined, Combiner.key, Combiner.run, Schedule.sequence,
    broken 2 (by decide), broken 3 (by decide), unsalted (S.nextSalt _ _)]

end

/-! A combiner over single bits, small enough for the kernel to count its outcomes. -/
namespace Toy

def bits : List Bool := [false, true]

/-- Every coin that the games read is uniform and independent. -/
def uniform : List (Coins Bool 2) :=
  bits.flatMap fun g1 => bits.flatMap fun g2 => bits.flatMap fun e1 => bits.flatMap fun e2 =>
  bits.flatMap fun secret => bits.flatMap fun stage => bits.map fun key =>
    { generate := fun j => if j = 0 then g1 else g2, encapsulate := fun j => if j = 0 then e1 else e2
      standIn := fun place => if place = 0 then secret else stage, key, adversary := false }

def pad : Kem Bool Bool := ⟨fun g => (g, g), fun pk e => (pk ^^ e, e), fun sk c => sk ^^ c, by decide⟩

def malleable : Kem Bool Bool := ⟨fun g => (g, g), fun pk e => (e, pk), fun sk _ => sk, by decide⟩

def schedule : Schedule Bool :=
  { extract := fun _ k1 k2 => k1 ^^ k2, expand := fun key (_, context) => key ^^ context
    salt := false, label := false, derived := (false, false) }

/-- Its hash misses the second ciphertext. -/
def combiner : Combiner Bool 2 := schedule.combiner (fun j => if j = 0 then pad else malleable) (· 0)

end Toy

/-- Without its term for collisions the bound is false. An advantage of 1/2 is the most that a key of one bit
allows. -/
theorem combiner_needs_collision_resistance :
    advantage Toy.uniform (combinerGame Toy.combiner (mauler not)) = 1 / 2 ∧
      advantages Toy.combiner (mauler not) Toy.uniform Toy.schedule.firstPath = 0 := by
  decide +kernel
