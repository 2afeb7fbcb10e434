//! Pattern screens for jailbreaks and bias.
