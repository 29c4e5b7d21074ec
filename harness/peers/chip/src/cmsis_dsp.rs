//! The vector functions of CMSIS-DSP. A program that calls them needs the C that the runner builds.
#![expect(unsafe_code, reason = "the C boundary")]

use microbayes::Real;

/// `arm_matrix_instance_f32`.
#[repr(C)]
struct Matrix {
    rows: u16,
    columns: u16,
    data: *const f32,
}

impl Matrix {
    fn square<const D: usize>(data: *const [f32; D]) -> Self {
        Self { rows: D as u16, columns: D as u16, data: data.cast() }
    }
}

unsafe extern "C" {
    fn arm_mat_mult_f32(a: &Matrix, b: &Matrix, product: &Matrix) -> i32;
    fn arm_mat_vec_mult_f32(matrix: &Matrix, vector: *const f32, product: *mut f32);
    fn arm_dot_prod_f32(a: *const f32, b: *const f32, length: u32, product: *mut f32);
    fn arm_dot_prod_f64(a: *const f64, b: *const f64, length: u32, product: *mut f64);
    fn arm_scale_f32(from: *const f32, factor: f32, to: *mut f32, length: u32);
    fn arm_scale_f64(from: *const f64, factor: f64, to: *mut f64, length: u32);
    fn arm_add_f32(a: *const f32, b: *const f32, sum: *mut f32, length: u32);
    fn arm_add_f64(a: *const f64, b: *const f64, sum: *mut f64, length: u32);
}

/// The library's functions for one float.
pub trait Dsp: Real {
    /// `arm_dot_prod`.
    const DOT: unsafe extern "C" fn(*const Self, *const Self, u32, *mut Self);
    /// `arm_scale`.
    const SCALE: unsafe extern "C" fn(*const Self, Self, *mut Self, u32);
    /// `arm_add`.
    const ADD: unsafe extern "C" fn(*const Self, *const Self, *mut Self, u32);

    /// A matrix times a vector.
    fn multiply<const D: usize>(matrix: &[[Self; D]; D], x: &[Self; D], product: &mut [Self; D]);
}

impl Dsp for f32 {
    const DOT: unsafe extern "C" fn(*const f32, *const f32, u32, *mut f32) = arm_dot_prod_f32;
    const SCALE: unsafe extern "C" fn(*const f32, f32, *mut f32, u32) = arm_scale_f32;
    const ADD: unsafe extern "C" fn(*const f32, *const f32, *mut f32, u32) = arm_add_f32;

    fn multiply<const D: usize>(matrix: &[[f32; D]; D], x: &[f32; D], product: &mut [f32; D]) {
        let matrix = Matrix::square(matrix.as_ptr());
        // SAFETY: the sizes agree, and only the product is written.
        unsafe { arm_mat_vec_mult_f32(&matrix, x.as_ptr(), product.as_mut_ptr()) }
    }
}

impl Dsp for f64 {
    const DOT: unsafe extern "C" fn(*const f64, *const f64, u32, *mut f64) = arm_dot_prod_f64;
    const SCALE: unsafe extern "C" fn(*const f64, f64, *mut f64, u32) = arm_scale_f64;
    const ADD: unsafe extern "C" fn(*const f64, *const f64, *mut f64, u32) = arm_add_f64;

    /// The library has no such product in `f64`.
    fn multiply<const D: usize>(matrix: &[[f64; D]; D], x: &[f64; D], product: &mut [f64; D]) {
        product.iter_mut().zip(matrix).for_each(|(entry, row)| *entry = dot(row, x));
    }
}

/// The inner product.
pub fn dot<T: Dsp, const D: usize>(a: &[T; D], b: &[T; D]) -> T {
    let mut product = T::ZERO;
    // SAFETY: both hold D values.
    unsafe { T::DOT(a.as_ptr(), b.as_ptr(), D as u32, &raw mut product) };
    product
}

/// Stores a multiple of a vector.
pub fn scale_into<T: Dsp, const D: usize>(from: &[T; D], factor: T, to: &mut [T; D]) {
    // SAFETY: both hold D values.
    unsafe { T::SCALE(from.as_ptr(), factor, to.as_mut_ptr(), D as u32) }
}

/// Multiplies in place.
pub fn scale<T: Dsp>(values: &mut [T], factor: T) {
    let (length, values) = (values.len() as u32, values.as_mut_ptr());
    // SAFETY: the length is the slice's, and the function may work in place.
    unsafe { T::SCALE(values, factor, values, length) }
}

/// Adds in place.
pub fn add<T: Dsp>(sum: &mut [T], terms: &[T]) {
    let (length, sum) = (sum.len().min(terms.len()) as u32, sum.as_mut_ptr());
    // SAFETY: both hold that many values, and the function may work in place.
    unsafe { T::ADD(sum, terms.as_ptr(), sum, length) }
}

/// A matrix times a matrix.
pub fn multiply_matrices<const D: usize>(
    a: &[[f32; D]; D],
    b: &[[f32; D]; D],
    product: &mut [[f32; D]; D],
) {
    let [a, b, product] = [a.as_ptr(), b.as_ptr(), product.as_mut_ptr()].map(Matrix::square);
    // SAFETY: the sizes agree, and only the product is written.
    unsafe { arm_mat_mult_f32(&a, &b, &product) };
}

/// What the update of a covariance needs room for. It is kept, so that no update has to clear it.
pub struct Scratch<T, const D: usize> {
    spread: [T; D],
    gain: [T; D],
    /// Free between updates.
    pub matrix: [[T; D]; D],
}

impl<T: Dsp, const D: usize> Scratch<T, D> {
    /// All zeros.
    pub const EMPTY: Self =
        Self { spread: [T::ZERO; D], gain: [T::ZERO; D], matrix: [[T::ZERO; D]; D] };

    /// Updates a mean and a covariance by one reading of this noise `variance`.
    #[inline(always)]
    pub fn learn(
        &mut self,
        mean: &mut [T; D],
        covariance: &mut [[T; D]; D],
        x: &[T; D],
        y: T,
        variance: T,
    ) {
        let Self { spread, gain, matrix: change } = self;
        T::multiply(covariance, x, spread);
        scale_into(spread, T::ONE / (variance + dot(x, spread)), gain);
        // Scaling row by row is quicker than the library's product of a column and a row.
        change.iter_mut().zip(&*gain).for_each(|(row, &gain)| scale_into(spread, -gain, row));
        add(covariance.as_flattened_mut(), change.as_flattened());
        scale(gain, y - dot(x, mean));
        add(mean, gain);
    }
}
