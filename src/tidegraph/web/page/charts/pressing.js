/** The attributes that make a shape a button. */
export const pressable = (label, press) => ({
  role: "button", tabindex: 0, "aria-label": label, onclick: press,
  onkeydown(event) {
    if (event.key !== "Enter" && event.key !== " ") return;
    // Otherwise the same key goes on to press whatever `press` gives the focus to, such as a panel's Close.
    event.preventDefault();
    if (event.key === "Enter") press();
  },
  onkeyup: ({ key }) => key === " " && press(),
});
