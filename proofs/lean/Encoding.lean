/-!
The symbolic provers take two terms for equal only if their parts are. These theorems show that the
byte encodings behind those terms behave so.
-/

abbrev Bytes := List UInt8

/-- "tls13 ". -/
def labelPrefix : Bytes := [0x74, 0x6c, 0x73, 0x31, 0x33, 0x20]

/-- `HkdfLabel` (RFC 8446 §7.1). A test compares it with `kemlab_spec::hash::hkdf_label`. -/
def hkdfLabel (size : Nat) (label context : Bytes) : Bytes :=
  .ofNat (size / 256) :: .ofNat size :: .ofNat (6 + label.length) ::
    (labelPrefix ++ (label ++ .ofNat context.length :: context))

/-- The part of `kemlab_spec::hash::label_fits` that injectivity needs. -/
def Fits (size : Nat) (label : Bytes) : Prop := size < 65536 ∧ 6 + label.length < 256

private theorem byte_eq {a b : Nat} (h : UInt8.ofNat a = UInt8.ofNat b) : a % 256 = b % 256 := by
  simpa using congrArg UInt8.toNat h

/-- A hybrid key, ciphertext or secret splits in one way only. -/
theorem concat_injective {a b a' b' : Bytes} (fixed : a.length = a'.length)
    (h : a ++ b = a' ++ b') : a = a' ∧ b = b' :=
  List.append_inj h fixed

/-- Without the fixed length it does not. -/
theorem concat_needs_fixed_length : ∃ a b a' b' : Bytes, a ++ b = a' ++ b' ∧ a ≠ a' :=
  ⟨[], [1], [1], [], rfl, by decide⟩

theorem hkdf_label_injective {size size' : Nat} {label label' context context' : Bytes}
    (fits : Fits size label) (fits' : Fits size' label')
    (h : hkdfLabel size label context = hkdfLabel size' label' context') :
    size = size' ∧ label = label' ∧ context = context' := by
  simp only [hkdfLabel, List.cons.injEq, List.append_cancel_left_eq] at h
  obtain ⟨high, low, length, rest⟩ := h
  have := byte_eq high
  have := byte_eq low
  have := byte_eq length
  unfold Fits at fits fits'
  obtain ⟨labels, contexts⟩ := concat_injective (by omega) rest
  exact ⟨by omega, labels, (List.cons.inj contexts).2⟩

/-- Outside its bounds the encoding collides, which is why the spec refuses such input. -/
theorem hkdf_label_needs_bounds : hkdfLabel 0 [1] [] = hkdfLabel 65536 [1] [] := by decide
